// The layout of a CSV file that has no table to be held against.
#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "core/error.h"
#include "storage/csv_layout.h"
#include "storage/csv_spelling.h"
#include "storage/field_import.h"

namespace crosswind {
namespace {

using Records = std::span<const CsvRecord>;

// The first records under one separator, and the number of fields that most of them have.
struct Shape {
  explicit Shape(std::vector<CsvRecord> all) : records(std::move(all)) {
    std::map<size_t, size_t> counts;
    for (const CsvRecord& record : records) {
      const size_t size = record.fields.size();
      if (size > 1 && std::pair(++counts[size], size) > rank()) {
        fitting = counts[size];
        width = size;
      }
    }
    // A lone column has a separator here and there; a table has them from its header on.
    const auto first =
        std::ranges::find(records, width, [](auto& one) { return one.fields.size(); });
    if (first != records.begin() &&
        (fitting < 2 || std::cmp_less_equal(2 * fitting, records.end() - first))) {
      fitting = 0;
      width = 1;
    }
  }

  std::pair<size_t, size_t> rank() const { return {fitting, width}; }

  std::vector<CsvRecord> records;
  size_t width = 1;
  size_t fitting = 0;
};

Shape best_shape(const ImportFile& file, const CsvStart& start) {
  std::vector<Shape> shapes;
  for (const char delimiter : start.delimiters()) {
    shapes.emplace_back(start.records(delimiter));
  }
  if (shapes[0].records.empty()) {
    return shapes[0];
  }
  std::ranges::stable_sort(shapes, std::greater(), &Shape::rank);
  if (shapes.size() > 1 && shapes[0].width > 1 && shapes[0].rank() == shapes[1].rank()) {
    throw Error(ErrorKind::Data,
                "'{}' could be separated by {} or by {}; say which with the option delimiter",
                file.path.string(), quote_excerpt({&shapes[0].records[0].delimiter, 1}),
                quote_excerpt({&shapes[1].records[0].delimiter, 1}));
  }
  return std::move(shapes[0]);
}

bool is_value(const std::string& field) {
  const bool has_digit = field.find_first_of("0123456789") != std::string::npos;
  return has_digit ? could_be_value(field, kDouble) || could_be_value(field, kTimestamp) ||
                         could_be_value(field, kTime)
                   : names_match(field, "true") || names_match(field, "false");
}

// Whether some field of the first record is a word, with nothing but values below it.
bool heads_values(Records records) {
  for (size_t i = 0; i < records[0].fields.size(); ++i) {
    size_t values = 0;
    size_t words = 0;
    for (const CsvRecord& below : records.subspan(1)) {
      if (i < below.fields.size() && !is_blank(below.fields[i])) {
        ++(is_value(below.fields[i]) ? values : words);
      }
    }
    if (const std::string& field = records[0].fields[i];
        !is_blank(field) && !is_value(field) && values > 0 && words == 0) {
      return true;
    }
  }
  return false;
}

bool is_header(const ImportFile& file, Records records) {
  if (file.header) {
    return *file.header;
  }
  const bool has_values = std::ranges::any_of(records[0].fields, is_value);
  if (has_values && heads_values(records)) {
    throw Error(ErrorKind::Data,
                "the first row of '{}' could be names or values; say which with the option header",
                file.path.string());
  }
  return !has_values;
}

// A title has fewer fields than the table, or a spreadsheet has filled it up with empty ones. Only
// a header with a name for each column makes it safe to skip.
Records without_title(const ImportFile& file, Records records, size_t width) {
  const bool trails = std::ranges::all_of(records, [&](const CsvRecord& record) {
    return record.fields.size() != width || is_blank(record.fields.back());
  });
  const size_t columns = width - (trails ? 1 : 0);
  const auto first = std::ranges::find_if(records, [&](const CsvRecord& record) {
    return record.fields.size() == width &&
           (record.filled() + 1 >= columns && 2 * record.filled() > columns);
  });
  if (file.header == false || first == records.begin() || first == records.end()) {
    return records;
  }
  const Records table(first, records.end());
  const bool only_narrower = std::all_of(
      records.begin(), first, [&](const CsvRecord& title) { return title.fields.size() < width; });
  const bool has_names =
      std::ranges::none_of(first->fields, is_value) && (only_narrower || heads_values(table));
  // Writers quote only their own separator, so a lone column may have another in every value.
  if (has_names && first == records.begin() + 1 && records[0].fields.size() == 1 &&
      first->delimiter != ',' && !file.delimiter && !heads_values(table)) {
    throw Error(ErrorKind::Data,
                "'{}' could be one column, or a title above columns separated by {}; say which "
                "with the option delimiter",
                file.path.string(), quote_excerpt({&first->delimiter, 1}));
  }
  return has_names || (file.header == true && only_narrower) ? table : records;
}

}  // namespace

CsvLayout guess_csv_layout(const ImportFile& file, std::vector<std::string>& names) {
  const CsvStart start(file);
  const Shape shape = best_shape(file, start);
  if (shape.records.empty()) {
    return {};
  }
  const Records records = without_title(file, shape.records, shape.width);
  const bool has_header = is_header(file, records);
  CsvLayout layout = layout_from(file, start, records[0], has_header);
  for (const std::string& field : records[0].fields) {
    names.emplace_back(has_header ? without_spaces(field) : "");
  }
  const auto ends_blank = [](const CsvRecord& record) { return is_blank(record.fields.back()); };
  // Without a header, only dbgen's bar is known to end a row rather than to start an empty field.
  if ((has_header || layout.delimiter == '|') && std::ranges::all_of(records, ends_blank)) {
    names.pop_back();
    layout.unnamed_fields.push_back(names.size());
  }
  layout.column_fields.resize(names.size());
  std::iota(layout.column_fields.begin(), layout.column_fields.end(), 0);
  return layout;
}

}  // namespace crosswind
