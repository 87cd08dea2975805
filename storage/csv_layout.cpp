#include "storage/csv_layout.h"

#include <arrow/csv/parser.h>

#include <algorithm>
#include <numeric>

#include "core/error.h"
#include "core/text.h"
#include "storage/field_import.h"

namespace crosswind {
namespace {

using Columns = std::vector<ColumnDefinition>;

constexpr size_t kRecordsSearched = 20;

struct Record {
  char delimiter = ',';
  std::vector<std::string> fields;
  size_t end = 0;       // In bytes.
  size_t named = 0;     // How many of the table's columns it names.
  bool typical = true;  // The records after it have as many fields.
};

bool is_blank(const std::string& field) { return names_match(field, ""); }

// The first few, but for those that are blank.
std::vector<Record> read_records(std::string_view text, char delimiter, const Columns& columns) {
  arrow::csv::ParseOptions options;
  options.delimiter = delimiter;
  options.ignore_empty_lines = false;
  std::vector<Record> records;
  for (size_t offset = 0; offset < text.size() && records.size() < kRecordsSearched;) {
    arrow::csv::BlockParser parser(options, -1, -1, /*max_num_rows=*/1);
    uint32_t size = 0;
    if (!parser.ParseFinal(text.substr(offset), &size).ok() || parser.num_rows() == 0) {
      break;
    }
    Record record{.delimiter = delimiter, .end = offset += size};
    std::ignore = parser.VisitLastRow([&](const uint8_t* data, uint32_t length, bool, bool) {
      record.fields.emplace_back(data, data + length);
      return arrow::Status::OK();
    });
    record.named = std::ranges::count_if(columns, [&](const ColumnDefinition& column) {
      return std::ranges::any_of(
          record.fields, [&](const auto& field) { return names_match(field, column.name); });
    });
    if (!std::ranges::all_of(record.fields, is_blank)) {
      records.push_back(std::move(record));
    }
  }
  return records;
}

// Spaces are text in CSV, but one after each separator of the header is likelier to be padding.
void refuse_padding(const ImportFile& file, const Record& header) {
  const auto is_padded = [](const std::string& field) { return field.starts_with(' '); };
  if (!file.delimiter && std::all_of(header.fields.begin() + 1, header.fields.end(), is_padded)) {
    throw Error(ErrorKind::Data,
                "'{}' has a space after each separator; remove them, or give DELIMITER to load "
                "them as part of the text",
                file.path.string());
  }
}

CsvLayout layout_by_name(const ImportFile& file, const Record& header, const Columns& columns) {
  CsvLayout layout{header.delimiter, header.end, header.fields.size(),
                   match_fields(file.path, header.fields, columns)};
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].type == kVarchar && layout.column_fields[i] > 0) {
      refuse_padding(file, header);
    }
  }
  if (is_blank(header.fields.back())) {
    layout.unnamed_fields.push_back(header.fields.size() - 1);
  }
  return layout;
}

CsvLayout layout_by_position(const ImportFile& file, std::vector<Record> firsts, size_t columns) {
  const Record widest =
      std::ranges::max(firsts, {}, [](auto& first) { return first.fields.size(); });
  std::erase_if(firsts, [&](const Record& first) {
    const size_t fields = first.fields.size();
    const bool may_trail = columns > 1 || first.delimiter == file.delimiter.value_or('|');
    return fields != columns &&
           !(may_trail && fields == columns + 1 && first.fields.back().empty());
  });
  if (columns > 1 && std::ranges::any_of(firsts, &Record::typical)) {
    std::erase_if(firsts, [](const Record& first) { return !first.typical; });
  }
  if (firsts.empty() || (columns == 1 && firsts[0].delimiter != file.delimiter.value_or(','))) {
    throw Error(ErrorKind::Data,
                "'{}' has no header that names the table's columns, and its first row has {} "
                "fields separated by {} where the table has {} columns",
                file.path.string(), widest.fields.size(), quote_excerpt({&widest.delimiter, 1}),
                columns);
  }
  if (firsts.size() > 1 && columns > 1) {
    throw Error(ErrorKind::Data, "'{}' could be separated by {} or by {}; say which with DELIMITER",
                file.path.string(), quote_excerpt({&firsts[0].delimiter, 1}),
                quote_excerpt({&firsts[1].delimiter, 1}));
  }
  // With one column every separator fits, but only a trailing one says anything.
  const Record& first =
      *std::ranges::max_element(firsts, {}, [](auto& record) { return record.fields.size(); });
  CsvLayout layout{first.delimiter, file.header == true ? first.end : 0, first.fields.size(),
                   std::vector<size_t>(columns)};
  std::iota(layout.column_fields.begin(), layout.column_fields.end(), 0);
  layout.unnamed_fields.assign(first.fields.size() - columns, columns);
  return layout;
}

// A record that names only some columns is a faulty header, unless it holds a number.
bool is_header(const Record& record, size_t columns) {
  const auto is_number = [](const std::string& field) {
    return field.find_first_not_of("0123456789+-.") == std::string::npos && !field.empty();
  };
  return record.named == columns ||
         (record.named > 0 && std::ranges::none_of(record.fields, is_number));
}

// Whether it would load if there were no header.
bool could_be_row(const Record& record, const Columns& columns) {
  return std::ranges::equal(record.fields, columns, [](const auto& field, const auto& column) {
    if (field.empty() || column.type == kVarchar) {
      return !field.empty() || !column.not_null;
    }
    double real = 0;
    Int128 stored = 0;
    return column.type == kDouble ? parse_double(field, real)
                                  : parse_stored(column.type, field, stored);
  });
}

// What is above the header is skipped as a title, so it must not look like data.
void refuse_rows_above(const ImportFile& file, std::string_view start, const Record& header,
                       const Columns& columns) {
  for (const Record& record : read_records(start, header.delimiter, columns)) {
    if (!file.header && record.end < header.end && could_be_row(record, columns)) {
      throw Error(ErrorKind::Data,
                  "'{}' has what could be a row above its header; give HEADER true to skip all "
                  "that is above the header, or HEADER false if there is no header",
                  file.path.string());
    }
  }
}

}  // namespace

CsvLayout find_csv_layout(const ImportFile& file, std::string_view start, const Columns& columns) {
  std::vector<Record> firsts;
  Record header;
  for (const char delimiter : file.delimiter ? std::string(1, *file.delimiter) : ",;\t|") {
    const std::vector<Record> records = read_records(start, delimiter, columns);
    // A title is narrower than the table, so the search ends where the data begins.
    for (const Record& record : records) {
      if (record.named > header.named && is_header(record, columns.size())) {
        header = record;
      }
      const auto filled = record.fields.size() - std::ranges::count_if(record.fields, is_blank);
      if (filled >= columns.size()) {
        break;
      }
    }
    if (!records.empty()) {
      Record& first = firsts.emplace_back(records.front());
      first.typical = std::ranges::all_of(records, [&](const Record& record) {
        return record.fields.size() == first.fields.size();
      });
    }
  }
  if (file.header != false && header.named > 0) {
    refuse_rows_above(file, start, header, columns);
    return layout_by_name(file, header, columns);
  }
  if (firsts.empty()) {
    firsts.push_back({file.delimiter.value_or(','), std::vector<std::string>(columns.size())});
  }
  return layout_by_position(file, std::move(firsts), columns.size());
}

}  // namespace crosswind
