// Picks a CSV file's separator and header row, by holding its first records against the table.
//
// The header is the first record that names every column, under any separator; what stands above
// it is a title. With no such record, fields are taken by position, under the one separator that
// gives each column a field. What COPY says outright is never second-guessed.
#pragma once

#include <string_view>
#include <vector>

#include "storage/column_definition.h"
#include "storage/file_import.h"

namespace crosswind {

struct CsvLayout {
  char delimiter = ',';
  size_t data_start = 0;  // In bytes.
  size_t field_count = 0;
  std::vector<size_t> column_fields;   // For each of the table's columns.
  std::vector<size_t> unnamed_fields;  // After a trailing separator, say. They must be empty.
};

// `start` is the text at the start of the file. Throws if no layout fits, or several do.
CsvLayout find_csv_layout(const ImportFile& file, std::string_view start,
                          const std::vector<ColumnDefinition>& columns);

}  // namespace crosswind
