#include "storage/csv_layout.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"
#include "storage/csv_spelling.h"
#include "storage/field_import.h"

namespace crosswind {
namespace {

using Columns = std::vector<ColumnDefinition>;

// The first record under one separator.
struct FirstRecord : CsvRecord {
  bool typical = true;  // The records after it have as many fields.
};

size_t columns_named_by(const CsvRecord& record, const Columns& columns) {
  return std::ranges::count_if(columns, [&](const ColumnDefinition& column) {
    return std::ranges::any_of(record.fields,
                               [&](const auto& field) { return names_match(field, column.name); });
  });
}

CsvLayout layout_by_name(const ImportFile& file, const CsvStart& start, const CsvRecord& header,
                         const Columns& columns) {
  CsvLayout layout = layout_from(file, start, header, /*is_header=*/true);
  layout.column_fields = match_fields(file.path, header.fields, columns);
  if (is_blank(header.fields.back())) {
    layout.unnamed_fields.push_back(header.fields.size() - 1);
  }
  return layout;
}

CsvLayout layout_by_position(const ImportFile& file, const CsvStart& start,
                             std::vector<FirstRecord> firsts, size_t columns) {
  const auto width = [](const CsvRecord& record) { return record.fields.size(); };
  const FirstRecord widest = std::ranges::max(firsts, {}, width);
  std::erase_if(firsts, [&](const CsvRecord& first) {
    const bool may_trail = columns > 1 || first.delimiter == file.delimiter.value_or('|');
    return width(first) != columns &&
           !(may_trail && width(first) == columns + 1 && first.fields.back().empty());
  });
  if (columns > 1 && std::ranges::any_of(firsts, &FirstRecord::typical)) {
    std::erase_if(firsts, [](const FirstRecord& first) { return !first.typical; });
  }
  if (firsts.empty() || (columns == 1 && firsts[0].delimiter != file.delimiter.value_or(','))) {
    throw Error(ErrorKind::Data,
                "'{}' has no header that names the table's columns, and its first row has {} "
                "fields separated by {} where the table has {} columns",
                file.path.string(), width(widest), quote_excerpt({&widest.delimiter, 1}), columns);
  }
  if (firsts.size() > 1 && columns > 1) {
    throw Error(ErrorKind::Data, "'{}' could be separated by {} or by {}; say which with DELIMITER",
                file.path.string(), quote_excerpt({&firsts[0].delimiter, 1}),
                quote_excerpt({&firsts[1].delimiter, 1}));
  }
  // With one column every separator fits, but only a trailing one says anything.
  const CsvRecord& first = *std::ranges::max_element(firsts, {}, width);
  CsvLayout layout = layout_from(file, start, first, file.header == true);
  layout.column_fields.resize(columns);
  std::iota(layout.column_fields.begin(), layout.column_fields.end(), 0);
  layout.unnamed_fields.assign(width(first) - columns, columns);
  return layout;
}

// A record that names only some columns is a faulty header, unless it holds a number.
bool is_header(const CsvRecord& record, size_t named, size_t columns) {
  const auto is_number = [](const std::string& field) {
    return field.find_first_not_of("0123456789+-.") == std::string::npos && !field.empty();
  };
  return named == columns || std::ranges::none_of(record.fields, is_number);
}

// What is above the header is skipped as a title, so it must not look like data.
void refuse_rows_above(const ImportFile& file, const CsvStart& start, const CsvRecord& header,
                       const Columns& columns) {
  for (const CsvRecord& record : start.records(header.delimiter)) {
    if (!file.header && record.end < header.end && could_be_row(record.fields, columns)) {
      throw Error(ErrorKind::Data,
                  "'{}' has what could be a row above its header; give HEADER true to skip all "
                  "that is above the header, or HEADER false if there is no header",
                  file.path.string());
    }
  }
}

}  // namespace

CsvLayout find_csv_layout(const ImportFile& file, const Columns& columns) {
  const CsvStart start(file);
  std::vector<FirstRecord> firsts;
  CsvRecord header;
  size_t most_named = 0;
  for (const char delimiter : start.delimiters()) {
    const std::vector<CsvRecord> records = start.records(delimiter);
    // A title is narrower than the table, so the search ends where the data begins.
    for (const CsvRecord& record : records) {
      const size_t named = columns_named_by(record, columns);
      if (named > most_named && is_header(record, named, columns.size())) {
        header = record;
        most_named = named;
      }
      if (record.filled() >= columns.size() && !record.fields[0].starts_with("sep=")) {
        break;
      }
    }
    if (!records.empty()) {
      firsts.push_back({records[0], std::ranges::all_of(records, [&](const CsvRecord& record) {
                          return record.fields.size() == records[0].fields.size();
                        })});
    }
  }
  if (file.header != false && most_named > 0) {
    refuse_rows_above(file, start, header, columns);
    return layout_by_name(file, start, header, columns);
  }
  if (firsts.empty()) {
    firsts.push_back({{file.delimiter.value_or(','), std::vector<std::string>(columns.size())}});
  }
  return layout_by_position(file, start, std::move(firsts), columns.size());
}

CsvLayout layout_from(const ImportFile& file, const CsvStart& start, const CsvRecord& first,
                      bool is_header) {
  const auto is_padded = [](const std::string& field) { return field.starts_with(' '); };
  const bool quotes_names = is_header && first.starts_quoted;
  const size_t data_start = std::max(start.first_byte(), is_header ? first.end : 0);
  return {.delimiter = first.delimiter,
          .padded = is_header && !file.delimiter && first.fields.size() > 1 &&
                    std::all_of(first.fields.begin() + 1, first.fields.end(), is_padded),
          .quotes_names = quotes_names,
          .empty_rows_are_null =
              file.null_text || file.header == false || first.fields.size() == 1 || quotes_names,
          .data_start = data_start,
          .first_line = start.line_at(data_start),
          .field_count = first.fields.size()};
}

bool could_be_row(std::span<const std::string> fields, const Columns& columns) {
  return std::ranges::equal(fields, columns, [](const auto& field, const auto& column) {
    return field.empty() ? !column.not_null : could_be_value(field, column.type);
  });
}

}  // namespace crosswind
