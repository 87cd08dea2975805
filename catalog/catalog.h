// The tables of one database folder. Thread-safe.
//
// A write makes its files durable and then commits in one SQLite transaction, so it happens whole
// or not at all. Readers work on a snapshot, which later writes leave alone. Writes take turns,
// also between processes, so the keys that one has checked still hold when it commits.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "catalog/table.h"
#include "core/query_context.h"
#include "storage/file_import.h"

namespace crosswind {

class Catalog {
 public:
  // Opens or creates the folder, reading metadata only. An empty path gives a temporary database.
  explicit Catalog(const std::filesystem::path& folder = {},
                   size_t cache_bytes = available_memory() / 2);
  ~Catalog();

  // Includes what other processes have committed.
  std::shared_ptr<const Snapshot> snapshot();

  // Chunks have exactly the table's column types, in order. A write that breaks NOT NULL or a key
  // is refused whole, naming the key and the value.
  void create_table(TableDefinition definition, const std::vector<Chunk>& rows,
                    QueryContext& context);
  // Refused while another table refers to it. Without a context, a wait cannot be cancelled.
  void drop_table(const std::string& name, QueryContext* context = nullptr);
  // `table` is what the rows were made for. Refused if one with other columns has taken its name.
  void insert(const TableDefinition& table, const std::vector<Chunk>& rows, QueryContext& context);
  // Gives the number of rows loaded.
  uint64_t copy_from(const std::string& table, const ImportFile& file, QueryContext& context);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace crosswind
