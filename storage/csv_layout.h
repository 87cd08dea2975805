// Picks a CSV file's separator and header row from its first records. What a statement says
// outright is never second-guessed.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "storage/column_definition.h"
#include "storage/csv_records.h"

namespace crosswind {

struct CsvLayout {
  char delimiter = ',';
  bool padded = false;  // A space after each separator is not part of the text.
  // A spreadsheet quotes a name only where it must, so a program wrote the file.
  bool quotes_names = false;
  // Otherwise a row of nothing but separators is what a spreadsheet makes of an empty one.
  bool empty_rows_are_null = false;
  size_t data_start = 0;    // In bytes,
  uint64_t first_line = 1;  // and in lines.
  size_t field_count = 0;
  std::vector<size_t> column_fields;   // For each of the table's columns.
  std::vector<size_t> unnamed_fields;  // After a trailing separator, say. They must be empty.
};

// For a table. The header is the first record that names every column, under any separator; what
// stands above it is a title. With no such record, fields are taken by position, under the one
// separator that gives each column a field. Throws if no layout fits, or several do.
CsvLayout find_csv_layout(const ImportFile& file, const std::vector<ColumnDefinition>& columns);

// With no table (csv_shape.cpp). The separator is the one that gives most records the same number
// of fields. The first of those is the header, unless it holds numbers or dates. `names` gets one
// per column, empty if there is no header; a file without records has no columns.
CsvLayout guess_csv_layout(const ImportFile& file, std::vector<std::string>& names);

// All but the columns of a layout whose rows are like `first`.
CsvLayout layout_from(const ImportFile& file, const CsvStart& start, const CsvRecord& first,
                      bool is_header);

// Whether the fields, one for each column, would load.
bool could_be_row(std::span<const std::string> fields,
                  const std::vector<ColumnDefinition>& columns);

}  // namespace crosswind
