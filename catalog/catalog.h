// The databases, schemas, tables and views of one folder. Thread-safe.
//
// A write makes its files durable and then commits in one SQLite transaction, so it happens whole
// or not at all. Readers work on a snapshot, which later writes leave alone. Writes take turns,
// also between processes, so the keys that one has checked still hold when it commits.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "catalog/names.h"
#include "catalog/pins.h"
#include "catalog/table.h"
#include "core/query_context.h"
#include "expression/expression.h"
#include "storage/file_import.h"

namespace crosswind {

struct Drop;
struct RowChange;

struct Contents {
  Databases databases;
  Snapshot tables;
  std::shared_ptr<const Pins> pins;
};

// Makes expressions of the text of a table's segmentation keys, which takes SQL's binder.
using SegmentKeyBinder = ExprList (*)(const TableDefinition& table);

class Catalog {
 public:
  // Opens or creates the folder, reading metadata only. An empty path gives a temporary database.
  // Without `bind_keys` it cannot write to a segmented table.
  explicit Catalog(const std::filesystem::path& folder = {},
                   size_t cache_bytes = available_memory() / 2,
                   SegmentKeyBinder bind_keys = nullptr);
  ~Catalog();

  // Includes what other processes have committed.
  std::shared_ptr<const Contents> contents();
  std::shared_ptr<const Snapshot> snapshot();

  // It starts with the default schema.
  void create_database(const std::string& database, QueryContext& context);
  void create_schema(const std::string& database, const std::string& schema, QueryContext& context);
  // Chunks have exactly the table's column types, in order. A write that breaks NOT NULL or a key
  // is refused whole, naming the key and the value. Nothing may depend on a table that is replaced.
  void create_table(TableDefinition definition, const std::vector<Chunk>& rows,
                    QueryContext& context, bool or_replace = false);
  void create_view(const TableDefinition& view, QueryContext& context, bool or_replace = false);
  // Foreign keys and views follow it.
  void rename(const std::string& table, const std::string& new_name, QueryContext& context);
  void drop(const Drop& drop, QueryContext& context);

  // These three give the number of rows.
  // `table` is what the rows were made for. Refused if one with other columns has taken its name.
  uint64_t insert(const TableDefinition& table, const std::vector<Chunk>& rows,
                  QueryContext& context);
  uint64_t copy_from(const std::string& table, const ImportFile& file, QueryContext& context);
  // `find_rows` is called once this is the only writer, and must then take its snapshot: row ids
  // mean nothing in any other.
  uint64_t change(const std::function<RowChange()>& find_rows, QueryContext& context);
  // Refused if another table refers to one of them, unless that may be emptied too.
  void truncate(const std::vector<std::string>& tables, bool cascade, QueryContext& context);

  // It gets a new id, and takes the place of any pin with its key and tables.
  void pin(const Pin& pin, QueryContext& context);
  // Gives the number that it has removed.
  size_t unpin(const std::function<bool(const Pin&)>& matches, QueryContext& context);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace crosswind
