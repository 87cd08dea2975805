#include "catalog/catalog.h"

#include <algorithm>
#include <mutex>
#include <optional>

#include "catalog/constraints.h"
#include "catalog/metadata.h"
#include "core/error.h"
#include "storage/partition_writer.h"

namespace crosswind {
namespace {

constexpr std::string_view kStatementRows = "the new rows";
// Key checks read the new partitions back through a cache of their own, so that a large load
// neither grows with its input nor evicts what queries use.
constexpr size_t kNewRowsCacheBytes = size_t{16} << 20;

struct OpenTable {
  std::shared_ptr<TableLease> lease;
  TablePtr table;
};

void refuse_if_referred_to(const Snapshot& tables, const std::string& name) {
  for (const auto& [other, table] : tables) {
    for (const ForeignKey& key : table->definition.foreign_keys) {
      if (key.table == name && other != name) {
        throw Error(ErrorKind::Constraint,
                    "cannot drop table \"{}\": a foreign key of table \"{}\" refers to it", name,
                    other);
      }
    }
  }
}

}  // namespace

class Catalog::State {
 public:
  State(const std::filesystem::path& path, size_t cache_bytes)
      : folder_(std::make_shared<DatabaseFolder>(path, cache_bytes)), metadata_(*folder_) {
    snapshot();
    if (!folder_->is_writable()) {
      return;
    }
    if (WriteLock lock(*folder_); lock.try_acquire()) {
      sweep();
    }
  }

  std::shared_ptr<const Snapshot> snapshot() {
    const std::lock_guard lock(mutex_);
    if (loaded_version_ != metadata_.foreign_version()) {
      reload();
    }
    return snapshot_;
  }

  // Runs `change` as the only writer, on the current tables, and leaves no files if it fails.
  template <class Change>
  auto write(QueryContext* context, Change change) {
    WriteLock lock(*folder_);
    lock.acquire(context);
    const auto tables = snapshot();
    try {
      return change(*tables);
    } catch (...) {
      sweep();
      throw;
    }
  }

  // Adds the rows that `fill` gives a PartitionWriter, and the table itself if it is new.
  template <class Fill>
  uint64_t append(const TableDefinition& table, const Snapshot& tables, std::string_view source,
                  QueryContext& context, Fill fill) {
    const bool is_new = !tables.contains(table.name);
    const TableId id = id_for(table.name);
    if (is_new) {
      folder_->create_table_folder(id);
    }
    auto files = std::make_shared<PartitionFolder>(folder_->table_folder(id));
    files->cache = std::make_shared<ChunkCache>(kNewRowsCacheBytes);
    PartitionWriter writer(std::move(files),
                           is_new ? 0 : tables.at(table.name)->version->partitions().size(),
                           table.columns, table.partition_rows, context);
    fill(writer);
    const Partitions added = writer.finish();
    check_constraints(table, added, source, tables, context);
    writer.sync();
    context.check_cancelled();
    commit([&] {
      if (is_new) {
        metadata_.add_table(id, table);
      }
      metadata_.add_partitions(id, added);
    });
    return total_rows(added);
  }

  void remove(const std::string& table) {
    const TableId id = id_for(table);
    commit([&] { metadata_.remove_table(id); });
  }

 private:
  // The table's id, or else the one that it would get.
  TableId id_for(const std::string& name) {
    const std::lock_guard lock(mutex_);
    for (const auto& [id, open] : open_) {
      if (open.table->definition.name == name) {
        return id;
      }
    }
    return metadata_.next_table_id();
  }

  void commit(const std::function<void()>& record) {
    const std::lock_guard lock(mutex_);
    auto transaction = metadata_.begin(Sqlite::Transaction::Write);
    record();
    loaded_version_.reset();
    transaction.commit();
  }

  // Leases are taken within the transaction, so no table can be dropped and deleted before.
  void reload() {
    const auto transaction = metadata_.begin(Sqlite::Transaction::Read);
    const std::vector<TableId> ids = metadata_.tables();
    auto tables = std::make_shared<Snapshot>();
    for (const TableId id : ids) {
      if (!open_.contains(id)) {
        open_[id] = {std::make_shared<TableLease>(folder_, id),
                     std::make_shared<Table>(Table{metadata_.definition(id)})};
      }
      load_new_partitions(id, open_[id]);
      tables->emplace(open_[id].table->definition.name, open_[id].table);
    }
    std::erase_if(open_, [&](const auto& entry) {
      const bool dropped = !std::ranges::binary_search(ids, entry.first);
      if (dropped) {
        entry.second.lease->mark_dropped();
      }
      return dropped;
    });
    snapshot_ = std::move(tables);
    loaded_version_ = metadata_.foreign_version();
  }

  // A table that has none stays the same object, with all that its version has derived.
  void load_new_partitions(TableId id, OpenTable& open) const {
    const auto& [definition, version, deleted] = *open.table;
    auto heads = metadata_.partition_heads(id, version ? version->partitions().size() : 0);
    if (version && heads.empty()) {
      return;
    }
    Partitions partitions = version ? version->partitions() : Partitions();
    for (std::string& head : heads) {
      partitions.push_back(
          std::make_shared<Partition>(open.lease, partitions.size(), std::move(head)));
      metadata_.expect(partitions.back()->columns() == definition.columns.size());
    }
    std::vector<Type> types;
    for (const ColumnDefinition& column : definition.columns) {
      types.push_back(column.type);
    }
    open.table = std::make_shared<Table>(
        Table{definition, std::make_shared<TableVersion>(types, std::move(partitions))});
  }

  // Deletes what the catalog does not list: the files of a write that failed, or was killed.
  void sweep() {
    snapshot();
    std::map<TableId, size_t> partition_counts;
    std::unique_lock lock(mutex_);
    for (const auto& [id, open] : open_) {
      partition_counts[id] = open.table->version->partitions().size();
    }
    lock.unlock();
    folder_->sweep(partition_counts);
  }

  std::shared_ptr<const DatabaseFolder> folder_;
  std::mutex mutex_;  // Guards all below.
  Metadata metadata_;
  std::optional<int64_t> loaded_version_;
  std::map<TableId, OpenTable> open_;
  std::shared_ptr<const Snapshot> snapshot_;
};

Catalog::Catalog(const std::filesystem::path& folder, size_t cache_bytes)
    : state_(std::make_unique<State>(folder, cache_bytes)) {}

Catalog::~Catalog() {
  try {
    // This may be the last holder of tables that others have dropped, and should learn of it.
    state_->snapshot();
  } catch (const Error&) {
    // The next to open the database sweeps them up.
  }
}

std::shared_ptr<const Snapshot> Catalog::snapshot() { return state_->snapshot(); }

void Catalog::create_table(TableDefinition definition, const std::vector<Chunk>& rows,
                           QueryContext& context) {
  state_->write(&context, [&](const Snapshot& tables) {
    validate(definition, tables);
    for (const size_t column : definition.primary_key) {
      definition.columns[column].not_null = true;
    }
    state_->append(definition, tables, kStatementRows, context,
                   [&](PartitionWriter& writer) { writer.add(0, rows); });
  });
}

void Catalog::drop_table(const std::string& name, QueryContext* context) {
  state_->write(context, [&](const Snapshot& tables) {
    refuse_if_referred_to(tables, find_table(tables, name).definition.name);
    state_->remove(name);
  });
  // Lets go of the table, so that its files go as soon as no statement reads them.
  snapshot();
}

void Catalog::insert(const TableDefinition& table, const std::vector<Chunk>& rows,
                     QueryContext& context) {
  state_->write(&context, [&](const Snapshot& tables) {
    const TableDefinition& current = find_table(tables, table.name).definition;
    if (current.columns != table.columns) {
      throw Error(ErrorKind::Binding,
                  "table \"{}\" was replaced by one with other columns while the statement ran",
                  table.name);
    }
    state_->append(current, tables, kStatementRows, context,
                   [&](PartitionWriter& writer) { writer.add(0, rows); });
  });
}

uint64_t Catalog::copy_from(const std::string& table, const ImportFile& file,
                            QueryContext& context) {
  return state_->write(&context, [&](const Snapshot& tables) {
    return state_->append(find_table(tables, table).definition, tables,
                          fmt::format("'{}'", file.path.string()), context,
                          [&](PartitionWriter& writer) { import_file(file, writer); });
  });
}

}  // namespace crosswind
