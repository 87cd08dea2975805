#include "catalog/catalog.h"

#include <algorithm>
#include <mutex>
#include <optional>

#include "catalog/constraints.h"
#include "catalog/dependencies.h"
#include "catalog/open_tables.h"
#include "core/error.h"
#include "storage/partition_writer.h"
#include "storage/shard_dealer.h"

namespace crosswind {
namespace {

// Key checks read the new partitions back through a cache of their own, so that a large load
// neither grows with its input nor evicts what queries use.
constexpr size_t kNewRowsCacheBytes = size_t{16} << 20;

using Fill = std::function<void(PartitionWriter&)>;

Fill fill_with(const std::vector<Chunk>& rows) {
  return [&](PartitionWriter& writer) { writer.add(0, rows); };
}

const Table& stored_table(const Snapshot& tables, const std::string& name) {
  const Table& table = find_table(tables, name);
  if (table.definition.view) {
    throw Error(ErrorKind::Binding, "\"{}\" is a view, not a table", name);
  }
  return table;
}

// Temporary tables have a catalog to themselves, which does not list their schema.
void check_schema_of(const std::string& table, const Databases& databases) {
  if (const QualifiedName name = QualifiedName::of(table); !name.is_temporary()) {
    find_schema(databases, name.database, name.schema);
  }
}

// With `replaces`, as if the table of that name were gone.
void validate_new(const TableDefinition& table, const Contents& contents, bool replaces) {
  check_schema_of(table.name, contents.databases);
  if (replaces) {
    Snapshot others = contents.tables;
    others.erase(table.name);
    validate(table, others);
  } else {
    validate(table, contents.tables);
  }
}

}  // namespace

class Catalog::State {
 public:
  State(const std::filesystem::path& path, size_t cache_bytes, SegmentKeyBinder bind_keys)
      : bind_keys_(bind_keys),
        folder_(std::make_shared<DatabaseFolder>(path, cache_bytes)),
        metadata_(*folder_),
        open_(folder_, metadata_) {
    contents();
    if (!folder_->is_writable()) {
      return;
    }
    if (WriteLock lock(*folder_); lock.try_acquire()) {
      sweep();
    }
  }

  std::shared_ptr<const Contents> contents() {
    const std::lock_guard lock(mutex_);
    if (const int64_t version = metadata_.foreign_version(); loaded_version_ != version) {
      contents_ = open_.reload();
      loaded_version_ = version;
    }
    return contents_;
  }

  // Runs `change` as the only writer, on the current contents, and leaves no files if it fails.
  template <class Change>
  auto write(QueryContext& context, Change change) {
    WriteLock lock(*folder_);
    lock.acquire(context);
    const auto before = contents();
    try {
      return change(*before);
    } catch (...) {
      sweep();
      throw;
    }
  }

  // Everything from here on is for the writer.
  void commit(const std::function<void(Metadata&)>& record) {
    std::unique_lock lock(mutex_);
    {
      auto transaction = metadata_.begin(Sqlite::Transaction::Write);
      record(metadata_);
      loaded_version_.reset();
      transaction.commit();
    }
    lock.unlock();
    // Lets go of what was dropped, so that its files go as soon as no statement reads them.
    contents();
  }

  // Of a table, or with no name of the next to be made.
  Metadata::Place place_of(const std::string& table = {}) {
    const std::lock_guard lock(mutex_);
    return table.empty() ? metadata_.place_of_new_table() : metadata_.place_of(table);
  }

  // Adds to the write the rows that `fill` gives, checks it, and makes its files durable.
  void prepare(const TableDefinition& table, Metadata::Place place, PendingWrite& write,
               const Fill& fill, const Snapshot& tables, QueryContext& context) {
    folder_->create_table_folder(place.table);
    auto files = std::make_shared<PartitionFolder>(folder_->table_folder(place.table));
    files->cache = std::make_shared<ChunkCache>(kNewRowsCacheBytes);
    std::optional<ShardDealer> dealer;
    if (const uint32_t shards = table.segmentation.shards; shards > 0) {
      ensure(bind_keys_ != nullptr, "this catalog cannot write to segmented tables");
      dealer.emplace(bind_keys_(table), shards, table.partition_rows, context.budget());
    }
    PartitionWriter writer(std::move(files), place.next_partition, table.columns,
                           table.partition_rows, context, dealer ? &*dealer : nullptr);
    fill(writer);
    write.added = all_rows_of(writer.finish());
    if (dealer) {
      write.added_shards = dealer->shards();
    }
    check_constraints(table, write, std::bind_front(&PartitionWriter::position_of, &writer), tables,
                      context);
    writer.sync();
    context.check_cancelled();
  }

  // Prepares and commits a write to a table that exists. Gives the number of rows that it touches.
  uint64_t apply(const TableDefinition& table, PendingWrite write, const Fill& fill,
                 const Snapshot& tables, QueryContext& context) {
    const Metadata::Place place = place_of(table.name);
    prepare(table, place, write, fill, tables, context);
    const uint64_t rows = std::max(total_rows(write.added), total_rows(write.removed));
    if (rows > 0) {
      commit([&](Metadata& metadata) { metadata.record(place.table, write); });
    }
    return rows;
  }

 private:
  // Deletes what the catalog does not list: the files of a write that failed, or was killed.
  void sweep() {
    contents();
    std::unique_lock lock(mutex_);
    const auto numbers = open_.partition_numbers();
    lock.unlock();
    folder_->sweep(numbers);
  }

  SegmentKeyBinder bind_keys_;
  std::shared_ptr<const DatabaseFolder> folder_;
  std::mutex mutex_;  // Guards all below.
  Metadata metadata_;
  OpenTables open_;
  std::optional<int64_t> loaded_version_;
  std::shared_ptr<const Contents> contents_;
};

Catalog::Catalog(const std::filesystem::path& folder, size_t cache_bytes,
                 SegmentKeyBinder bind_keys)
    : state_(std::make_unique<State>(folder, cache_bytes, bind_keys)) {}

Catalog::~Catalog() {
  try {
    // This may be the last holder of tables that others have dropped, and should learn of it.
    state_->contents();
  } catch (const Error&) {
    // The next to open the database sweeps them up.
  }
}

std::shared_ptr<const Contents> Catalog::contents() { return state_->contents(); }

std::shared_ptr<const Snapshot> Catalog::snapshot() {
  const std::shared_ptr<const Contents> all = contents();
  return {all, &all->tables};
}

void Catalog::create_database(const std::string& database, QueryContext& context) {
  state_->write(context, [&](const Contents& contents) {
    if (contents.databases.contains(database)) {
      throw Error(ErrorKind::Binding, "database \"{}\" already exists", database);
    }
    state_->commit([&](Metadata& metadata) { metadata.add_database(database); });
  });
}

void Catalog::create_schema(const std::string& database, const std::string& schema,
                            QueryContext& context) {
  state_->write(context, [&](const Contents& contents) {
    if (find_database(contents.databases, database).contains(schema) ||
        is_built_in_schema(schema)) {
      throw Error(ErrorKind::Binding, "schema \"{}\" already exists", schema);
    }
    state_->commit([&](Metadata& metadata) { metadata.add_schema(database, schema); });
  });
}

void Catalog::create_table(TableDefinition definition, const std::vector<Chunk>& rows,
                           QueryContext& context, bool or_replace) {
  state_->write(context, [&](const Contents& contents) {
    const bool replaces = or_replace && contents.tables.contains(definition.name);
    if (replaces) {
      tables_dropped_by({{stored_table(contents.tables, definition.name).definition.name}},
                        contents.tables);
    }
    validate_new(definition, contents, replaces);
    for (const size_t column : definition.primary_key) {
      definition.columns[column].not_null = true;
    }
    const Metadata::Place place = state_->place_of();
    PendingWrite write;
    state_->prepare(definition, place, write, fill_with(rows), contents.tables, context);
    state_->commit([&](Metadata& metadata) {
      if (replaces) {
        metadata.remove_table(definition.name);
      }
      metadata.add_table(place.table, definition);
      metadata.record(place.table, write);
    });
  });
}

void Catalog::create_view(const TableDefinition& view, QueryContext& context, bool or_replace) {
  state_->write(context, [&](const Contents& contents) {
    const bool replaces = or_replace && contents.tables.contains(view.name);
    validate_new(view, contents, replaces);
    if (replaces) {
      validate_replacement(view, contents.tables.at(view.name)->definition, contents.tables);
    }
    // What a temporary view reads may be in another catalog.
    if (!QualifiedName::of(view.name).is_temporary()) {
      for (const ViewReference& reference : view.view->references) {
        if (!is_built_in_schema(QualifiedName::of(reference.table).schema)) {
          find_table(contents.tables, reference.table);
        }
      }
    }
    state_->commit([&](Metadata& metadata) {
      if (replaces) {
        metadata.redefine(view.name, view);
      } else {
        metadata.add_table(metadata.place_of_new_table().table, view);
      }
    });
  });
}

void Catalog::rename(const std::string& table, const std::string& new_name, QueryContext& context) {
  state_->write(context, [&](const Contents& contents) {
    find_table(contents.tables, table);
    if (contents.tables.contains(new_name)) {
      throw Error(ErrorKind::Binding, "table \"{}\" already exists", new_name);
    }
    state_->commit([&](Metadata& metadata) {
      for (const auto& [name, other] : contents.tables) {
        if (TableDefinition changed = other->definition; follow_rename(changed, table, new_name)) {
          metadata.redefine(name, changed);
        }
      }
    });
  });
}

void Catalog::drop(const Drop& drop, QueryContext& context) {
  state_->write(context, [&](const Contents& contents) {
    const std::set<std::string> dropped = tables_dropped_by(drop, contents.tables);
    const auto dangles = [&](const ForeignKey& key) { return dropped.contains(key.table); };
    state_->commit([&](Metadata& metadata) {
      for (const auto& [name, table] : contents.tables) {
        if (dropped.contains(name)) {
          metadata.remove_table(name);
        } else if (std::ranges::any_of(table->definition.foreign_keys, dangles)) {
          TableDefinition changed = table->definition;
          std::erase_if(changed.foreign_keys, dangles);
          metadata.redefine(name, changed);
        }
      }
      for (const auto& [database, schema] : drop.schemas) {
        metadata.remove_schema(database, schema);
      }
      if (drop.database) {
        metadata.remove_database(*drop.database);
      }
    });
  });
}

uint64_t Catalog::insert(const TableDefinition& table, const std::vector<Chunk>& rows,
                         QueryContext& context) {
  return state_->write(context, [&](const Contents& contents) {
    const Table& current = stored_table(contents.tables, table.name);
    if (current.definition.columns != table.columns) {
      throw Error(ErrorKind::Binding,
                  "table \"{}\" was replaced by one with other columns while the statement ran",
                  table.name);
    }
    return state_->apply(current.definition, {live_rows_of(current)}, fill_with(rows),
                         contents.tables, context);
  });
}

uint64_t Catalog::copy_from(const std::string& table, const ImportFile& file,
                            QueryContext& context) {
  return state_->write(context, [&](const Contents& contents) {
    const Table& current = stored_table(contents.tables, table);
    return state_->apply(
        current.definition,
        {.kept = live_rows_of(current), .source = fmt::format("'{}'", file.path.string())},
        [&](PartitionWriter& writer) { import_file(file, writer); }, contents.tables, context);
  });
}

uint64_t Catalog::change(const std::function<RowChange()>& find_rows, QueryContext& context) {
  return state_->write(context, [&](const Contents& contents) {
    RowChange change = find_rows();
    const TableDefinition& table = change.table->definition;
    ensure(&stored_table(contents.tables, table.name) == change.table.get(),
           "row ids come from a stale snapshot");
    return state_->apply(table, remove_rows(change, context), fill_with(change.rows),
                         contents.tables, context);
  });
}

void Catalog::truncate(const std::vector<std::string>& tables, bool cascade,
                       QueryContext& context) {
  state_->write(context, [&](const Contents& contents) {
    const std::set<std::string> names = tables_truncated_with(tables, cascade, contents.tables);
    state_->commit([&](Metadata& metadata) {
      for (const std::string& name : names) {
        metadata.remove_partitions(stored_table(contents.tables, name).definition.name);
      }
    });
  });
}

void Catalog::pin(const Pin& pin, QueryContext& context) {
  state_->write(context, [&](const Contents& /*contents*/) {
    state_->commit([&](Metadata& metadata) { metadata.add_pin(pin); });
  });
}

size_t Catalog::unpin(const std::function<bool(const Pin&)>& matches, QueryContext& context) {
  return state_->write(context, [&](const Contents& contents) {
    size_t removed = 0;
    state_->commit([&](Metadata& metadata) {
      for (const auto& [key, pin] : *contents.pins) {
        if (matches(pin)) {
          metadata.remove_pin(pin.id);
          ++removed;
        }
      }
    });
    return removed;
  });
}

}  // namespace crosswind
