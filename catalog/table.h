// A table as a statement sees it: its definition and one version of its rows. Immutable.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "storage/column_definition.h"
#include "storage/table_version.h"

namespace crosswind {

// A row with a NULL in any of the columns refers to nothing.
struct ForeignKey {
  std::vector<size_t> columns;
  std::string table;
  std::vector<size_t> referenced_columns;  // The other table's primary key, in any order.
};

struct TableDefinition {
  std::string name;
  std::vector<ColumnDefinition> columns;
  std::vector<size_t> primary_key;  // Empty if there is none. Its columns are NOT NULL.
  std::vector<ForeignKey> foreign_keys;
  // Below 2^16, so that a dense ascending key takes two bytes a row.
  uint32_t partition_rows = 61'440;
};

// Declared keys are enforced, so plans may rely on them.
struct Table {
  TableDefinition definition;
  std::shared_ptr<const TableVersion> version;
};

using TablePtr = std::shared_ptr<const Table>;

// Tables by exact name.
using Snapshot = std::map<std::string, TablePtr, std::less<>>;

// Throws Error(Binding), suggesting a name, if there is no such table.
const Table& find_table(const Snapshot& tables, const std::string& name);

// Throws Error(Binding) unless such a table can join the others.
void validate(const TableDefinition& definition, const Snapshot& others);

}  // namespace crosswind
