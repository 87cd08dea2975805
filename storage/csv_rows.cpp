// CSV files with no table to say what their columns are. They are read twice: once for the types,
// which the very last value may yet change, and then as COPY reads them.
#include "core/error.h"
#include "storage/csv_import.h"
#include "storage/csv_inference.h"
#include "storage/csv_reader.h"
#include "storage/external_rows.h"

namespace crosswind {
namespace {

using Evidence = std::vector<TypeEvidence>;  // For each column.

struct CsvFile {
  ImportFile options;
  CsvLayout layout;
};

// The first file with any text names the columns.
std::vector<CsvFile> lay_out(const ImportFile& pattern, std::vector<ColumnDefinition>& columns,
                             QueryContext& context) {
  std::vector<CsvFile> files;
  for (const std::filesystem::path& path : find_files(pattern.path)) {
    context.check_cancelled();
    CsvFile file{pattern};
    file.options.path = path;
    std::vector<std::string> names;
    file.layout = guess_csv_layout(file.options, names);
    if (names.empty()) {
      continue;
    }
    const std::vector<ColumnDefinition> own = columns_named(names, path);
    if (files.empty()) {
      columns = own;
    } else {
      file.layout.column_fields = match_files(files[0].options.path, columns, path, own);
    }
    file.options.decimal_separator = find_decimal_separator(file.options, file.layout, {});
    files.push_back(std::move(file));
  }
  if (files.empty()) {
    throw Error(ErrorKind::Data, "'{}' is empty, and so has no columns", pattern.path.string());
  }
  return files;
}

void gather(const CsvFile& file, const std::vector<CsvFields>& batch, Evidence& evidence) {
  const std::string null_text = file.options.null_text.value_or("");
  const auto is_null = [&](std::string_view text) {
    return null_text.empty() ? is_blank(text) : text == null_text;
  };
  for (size_t column = 0; column < evidence.size(); ++column) {
    for (const StringView& text : batch[file.layout.column_fields[column]].texts) {
      if (evidence[column].is_text()) {
        break;
      }
      if (!is_null(text.view())) {
        evidence[column].add(text.view(), file.options.decimal_separator);
      }
    }
  }
}

void infer_types(const std::vector<CsvFile>& files, std::vector<ColumnDefinition>& columns,
                 QueryContext& context) {
  std::vector<Evidence> by_worker(context.threads(), Evidence(columns.size()));
  for (const CsvFile& file : files) {
    CsvReader reader(file.options, file.layout, {}, context);
    for (auto blocks = reader.next_blocks(); !blocks.empty(); blocks = reader.next_blocks()) {
      context.parallel_for(blocks.size(), [&](size_t task, size_t worker) {
        reader.parse(blocks[task], [&](auto& batch) { gather(file, batch, by_worker[worker]); });
      });
    }
  }
  for (size_t column = 0; column < columns.size(); ++column) {
    TypeEvidence all;
    for (const Evidence& evidence : by_worker) {
      all.merge(evidence[column]);
    }
    columns[column].type = all.type();
  }
}

}  // namespace

ExternalRows read_csv(const ImportFile& files, bool all_varchar, QueryContext& context) {
  std::vector<ColumnDefinition> columns;
  const std::vector<CsvFile> found = lay_out(files, columns, context);
  if (!all_varchar) {
    infer_types(found, columns, context);
  }
  return spool(std::move(columns), context, [&](PartitionWriter& writer) {
    uint64_t position = 0;
    for (const CsvFile& file : found) {
      position = import_csv(file.options, file.layout, position, writer);
    }
  });
}

}  // namespace crosswind
