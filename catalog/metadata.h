// The catalog's tables in SQLite: names, definitions, delete vectors, and the head of each
// partition's file. For one thread at a time.
#pragma once

#include <string>
#include <vector>

#include "catalog/database_folder.h"
#include "catalog/names.h"
#include "catalog/pins.h"
#include "catalog/row_change.h"
#include "catalog/sqlite.h"

namespace crosswind {

class Metadata {
 public:
  // Where the files of a write go.
  struct Place {
    TableId table = 0;
    uint64_t next_partition = 0;
  };

  struct ShardedPartition {
    int64_t shard = 0;
    int64_t number = 0;
  };

  // Sets up a new database, or throws if this one is of another format or has lost its catalog.
  explicit Metadata(const DatabaseFolder& folder);

  // Nobody can commit while one of these is open, readers' included.
  Sqlite::Transaction begin(Sqlite::Transaction::Kind kind) { return {sqlite_, kind}; }
  // Changes whenever another Metadata commits, in any process.
  int64_t foreign_version() const { return sqlite_.integer("pragma data_version"); }

  Databases databases() const;
  // Of each table and view: a number that grows with every change to it.
  std::map<TableId, int64_t> revisions() const;
  TableDefinition definition(TableId table) const;
  // For each of the table's partitions, by number.
  std::map<int64_t, int64_t> deleted_counts(TableId table) const;
  // Those of one shard by number. A table with no shards has all in the first.
  std::vector<ShardedPartition> partitions_by_shard(TableId table) const;
  std::string partition_head(TableId table, int64_t number) const;
  DeleteVector delete_vector(TableId table, const Partition& partition) const;
  Place place_of(const std::string& table) const;
  Place place_of_new_table() const;
  // Ascending. A pin never changes, so the ids tell whether any has come or gone.
  std::vector<int64_t> pin_ids() const;
  Pin pin(int64_t id) const;

  void add_database(const std::string& database);
  void add_schema(const std::string& database, const std::string& schema);
  void remove_database(const std::string& database);
  void remove_schema(const std::string& database, const std::string& schema);

  void add_table(TableId table, const TableDefinition& definition);
  void redefine(const std::string& table, const TableDefinition& definition);
  void remove_table(const std::string& table);
  void remove_partitions(const std::string& table);
  // A partition that keeps no row is dropped.
  void record(TableId table, const PendingWrite& write);

  void add_pin(const Pin& pin);
  void remove_pin(int64_t id);

  // Throws, calling the catalog damaged, unless what was read from it is sound.
  void expect(bool sound) const;

 private:
  int64_t format() const { return sqlite_.integer("pragma user_version"); }
  void set_up(const DatabaseFolder& folder);
  size_t column_in(const Sqlite::Statement& row, const TableDefinition& definition) const;
  void read_keys(TableId table, TableDefinition& definition) const;
  void read_layout(TableId table, TableDefinition& definition) const;
  void add_layout(TableId table, const TableDefinition& definition);
  std::optional<ViewDefinition> read_view(TableId table) const;
  void add_definition(TableId table, const TableDefinition& definition);
  void add_view(TableId table, const ViewDefinition& view);

  Sqlite sqlite_;
};

}  // namespace crosswind
