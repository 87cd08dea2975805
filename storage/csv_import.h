// Loads the fields of a CSV file as values of a table's columns.
#pragma once

#include "storage/csv_layout.h"

namespace crosswind {

// The rows go to `position` and on. Gives the position after them.
uint64_t import_csv(const ImportFile& file, const CsvLayout& layout, uint64_t position,
                    PartitionWriter& writer);

// The one that is given, or else the one that the first numbers show, which is a comma only in a
// file of semicolons. `columns` is empty if their types are not known yet.
std::optional<char> find_decimal_separator(const ImportFile& file, const CsvLayout& layout,
                                           const std::vector<ColumnDefinition>& columns);

}  // namespace crosswind
