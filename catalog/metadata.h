// The catalog's tables in SQLite: definitions, and the head of each partition's file.
// For one thread at a time.
#pragma once

#include <string>
#include <vector>

#include "catalog/database_folder.h"
#include "catalog/sqlite.h"
#include "catalog/table.h"

namespace crosswind {

class Metadata {
 public:
  // Sets up a new database, or throws if this one is of another format or has lost its catalog.
  explicit Metadata(const DatabaseFolder& folder);

  // Nobody can commit while one of these is open, readers' included.
  Sqlite::Transaction begin(Sqlite::Transaction::Kind kind) { return {sqlite_, kind}; }
  // Changes whenever another Metadata commits, in any process.
  int64_t foreign_version() const { return sqlite_.integer("pragma data_version"); }

  std::vector<TableId> tables() const;  // Ascending.
  TableDefinition definition(TableId table) const;
  std::vector<std::string> partition_heads(TableId table, size_t first) const;
  TableId next_table_id() const;

  void add_table(TableId table, const TableDefinition& definition);
  void add_partitions(TableId table, const Partitions& partitions);
  void remove_table(TableId table);

  // Throws, calling the catalog damaged, unless what was read from it is sound.
  void expect(bool sound) const;

 private:
  void create_schema(const DatabaseFolder& folder);

  Sqlite sqlite_;
};

}  // namespace crosswind
