#include "catalog/metadata.h"

#include <algorithm>

#include "core/error.h"
#include "storage/shard_dealer.h"

namespace crosswind {
namespace {

constexpr int64_t kCatalogFormat = 5;
// It has no pins. It is read as it is, so a read-only folder opens, and upgraded by the first pin.
constexpr int64_t kOldestFormat = 4;

constexpr const char* kSchema = R"(
  create table databases (name text primary key);
  create table schemas (
    database text not null references databases on delete cascade,
    name text not null,
    primary key (database, name));
  create table tables (
    id integer primary key autoincrement,
    name text not null unique,
    partition_rows integer not null,
    shards integer not null,
    replicated integer not null,
    revision integer not null default 0,
    next_partition integer not null default 0);
  create table columns (
    table_id integer not null references tables on delete cascade,
    position integer not null,
    name text not null,
    type integer not null,
    precision integer not null,
    scale integer not null,
    not_null integer not null,
    primary key (table_id, position));
  create table primary_keys (
    table_id integer not null references tables on delete cascade,
    position integer not null,
    key_column integer not null,
    primary key (table_id, position));
  create table unique_keys (
    table_id integer not null references tables on delete cascade,
    number integer not null,
    position integer not null,
    key_column integer not null,
    primary key (table_id, number, position));
  create table defaults (
    table_id integer not null references tables on delete cascade,
    position integer not null,
    value text not null,
    primary key (table_id, position));
  create table foreign_keys (
    table_id integer not null references tables on delete cascade,
    number integer not null,
    position integer not null,
    key_column integer not null,
    referenced_table text not null,
    referenced_column integer not null,
    primary key (table_id, number, position));
  create table partitions (
    table_id integer not null references tables on delete cascade,
    number integer not null,
    shard integer not null,
    head blob not null,
    primary key (table_id, number));
  create table delete_vectors (
    table_id integer not null,
    number integer not null,
    count integer not null,
    bits blob not null,
    primary key (table_id, number),
    foreign key (table_id, number) references partitions on delete cascade);
  create table views (
    table_id integer primary key references tables on delete cascade,
    text text not null,
    renamed_columns integer not null);
  create table view_references (
    table_id integer not null references views on delete cascade,
    place_in_text integer not null,
    position integer not null,
    referenced_table text not null,
    referenced_column text not null,
    primary key (table_id, place_in_text, position));
  create table segment_keys (
    table_id integer not null references tables on delete cascade,
    position integer not null,
    text text not null,
    primary key (table_id, position));
  create table cluster_keys (
    table_id integer not null references tables on delete cascade,
    position integer not null,
    text text not null,
    primary key (table_id, position));
  create table searched_columns (
    table_id integer not null references tables on delete cascade,
    position integer not null,
    primary key (table_id, position));
)";

constexpr const char* kUpgradeForPins = R"(
  create table pins (
    id integer primary key autoincrement,
    query_key text not null,
    tables text not null,
    query text not null,
    plan text not null,
    unique (query_key, tables));
  pragma user_version = 5;
)";

std::map<int64_t, int64_t> integer_pairs(Sqlite::Statement rows) {
  std::map<int64_t, int64_t> pairs;
  while (rows.next()) {
    pairs.emplace_hint(pairs.end(), rows.integer(0), rows.integer(1));
  }
  return pairs;
}

}  // namespace

Metadata::Metadata(const DatabaseFolder& folder)
    : sqlite_(folder.is_temporary() ? ":memory:" : folder.path() / "catalog.db") {
  // The default rollback journal stays, since leases rely on readers holding off commits. Under it
  // a commit is the journal's deletion, which only `extra` makes durable.
  sqlite_.run_script("pragma foreign_keys = on; pragma synchronous = extra");
  if (format() == 0) {
    set_up(folder);
  }
  if (const int64_t found = format(); found < kOldestFormat || found > kCatalogFormat) {
    throw Error(
        ErrorKind::Storage,
        "the catalog '{}' has format version {}, and this Crosswind reads versions {} to {}: it "
        "was written by {} Crosswind, or by another program",
        sqlite_.path(), found, kOldestFormat, kCatalogFormat,
        found < kCatalogFormat ? "an older" : "a newer");
  }
}

void Metadata::set_up(const DatabaseFolder& folder) {
  auto transaction = begin(Sqlite::Transaction::Write);
  // Another process may have been quicker, or the file may not be ours.
  if (sqlite_.integer("select count(*) from sqlite_schema") > 0) {
    return;
  }
  // Starting afresh would sweep the data away.
  if (folder.has_table_files()) {
    throw Error(ErrorKind::Storage, "the catalog '{}' is missing or empty, but '{}' holds tables",
                sqlite_.path(), (folder.path() / "tables").string());
  }
  sqlite_.run_script(kSchema);
  sqlite_.run_script(kUpgradeForPins);
  add_database(std::string(kDefaultDatabase));
  transaction.commit();
}

void Metadata::expect(bool sound) const {
  if (!sound) {
    throw Error(ErrorKind::Storage, "the catalog '{}' is damaged", sqlite_.path());
  }
}

Databases Metadata::databases() const {
  Databases databases;
  for (auto row = sqlite_.query("select name from databases"); row.next();) {
    databases.try_emplace(row.bytes(0));
  }
  for (auto row = sqlite_.query("select database, name from schemas"); row.next();) {
    databases[row.bytes(0)].insert(row.bytes(1));
  }
  return databases;
}

std::map<TableId, int64_t> Metadata::revisions() const {
  return integer_pairs(sqlite_.query("select id, revision from tables"));
}

TableDefinition Metadata::definition(TableId id) const {
  auto table =
      sqlite_.query("select name, partition_rows, shards, replicated from tables where id = ?", id);
  expect(table.next() && table.integer(1) > 0);
  TableDefinition definition{.name = table.bytes(0),
                             .partition_rows = static_cast<uint32_t>(table.integer(1)),
                             .segmentation = {.shards = static_cast<uint32_t>(table.integer(2)),
                                              .replicated = table.integer(3) != 0}};
  auto columns = sqlite_.query(
      "select name, type, precision, scale, not_null from columns where table_id = ? "
      "order by position",
      id);
  while (columns.next()) {
    const auto byte = [&](int field) { return static_cast<uint8_t>(columns.integer(field)); };
    const Type type{TypeId{byte(1)}, byte(2), byte(3)};
    expect(type.id <= kLastTypeId && type.scale <= type.precision &&
           type.precision <= kMaxDecimalDigits);
    definition.columns.push_back({columns.bytes(0), type, byte(4) != 0});
  }
  auto defaults = sqlite_.query("select position, value from defaults where table_id = ?", id);
  while (defaults.next()) {
    const size_t column = column_in(defaults, definition);
    definition.defaults[column] = Value::parse(definition.columns[column].type, defaults.bytes(1));
  }
  definition.view = read_view(id);
  read_keys(id, definition);
  read_layout(id, definition);
  return definition;
}

// The row's first field is the position of one of the table's columns.
size_t Metadata::column_in(const Sqlite::Statement& row, const TableDefinition& definition) const {
  expect(row.integer(0) >= 0 && row.integer(0) < std::ssize(definition.columns));
  return static_cast<size_t>(row.integer(0));
}

void Metadata::read_keys(TableId id, TableDefinition& definition) const {
  const auto key_column = [&](const Sqlite::Statement& row) { return column_in(row, definition); };
  auto primary =
      sqlite_.query("select key_column from primary_keys where table_id = ? order by position", id);
  while (primary.next()) {
    definition.primary_key.push_back(key_column(primary));
  }
  auto unique = sqlite_.query(
      "select key_column, position from unique_keys where table_id = ? order by number, position",
      id);
  while (unique.next()) {
    if (unique.integer(1) == 0 || definition.unique_keys.empty()) {
      definition.unique_keys.emplace_back();
    }
    definition.unique_keys.back().push_back(key_column(unique));
  }
  auto foreign = sqlite_.query(
      "select key_column, position, referenced_table, referenced_column from foreign_keys "
      "where table_id = ? order by number, position",
      id);
  while (foreign.next()) {
    if (foreign.integer(1) == 0 || definition.foreign_keys.empty()) {
      definition.foreign_keys.push_back({.table = foreign.bytes(2)});
    }
    definition.foreign_keys.back().columns.push_back(key_column(foreign));
    definition.foreign_keys.back().referenced_columns.push_back(foreign.integer(3));
  }
}

void Metadata::read_layout(TableId id, TableDefinition& definition) const {
  const auto texts = [&](const char* query) {
    std::vector<std::string> keys;
    for (auto key = sqlite_.query(query, id); key.next();) {
      keys.push_back(key.bytes(0));
    }
    return keys;
  };
  definition.cluster_keys =
      texts("select text from cluster_keys where table_id = ? order by position");
  Segmentation& segmentation = definition.segmentation;
  segmentation.keys = texts("select text from segment_keys where table_id = ? order by position");
  expect(segmentation.keys.empty() == (segmentation.shards == 0) &&
         segmentation.shards <= kMaxShards);
  auto searched = sqlite_.query("select position from searched_columns where table_id = ?", id);
  while (searched.next()) {
    definition.columns[column_in(searched, definition)].searched = true;
  }
}

std::optional<ViewDefinition> Metadata::read_view(TableId id) const {
  auto row = sqlite_.query("select text, renamed_columns from views where table_id = ?", id);
  if (!row.next()) {
    return std::nullopt;
  }
  ViewDefinition view{row.bytes(0), static_cast<size_t>(row.integer(1))};
  auto column = sqlite_.query(
      "select place_in_text, position, referenced_table, referenced_column from view_references "
      "where table_id = ? order by place_in_text, position",
      id);
  while (column.next()) {
    if (column.integer(1) == 0 || view.references.empty()) {
      view.references.push_back({static_cast<size_t>(column.integer(0)), column.bytes(2)});
    }
    view.references.back().columns.push_back(column.bytes(3));
  }
  return view;
}

std::map<int64_t, int64_t> Metadata::deleted_counts(TableId table) const {
  return integer_pairs(
      sqlite_.query("select number, coalesce(count, 0) from partitions left join delete_vectors "
                    "using (table_id, number) where table_id = ? order by number",
                    table));
}

std::vector<Metadata::ShardedPartition> Metadata::partitions_by_shard(TableId table) const {
  std::vector<ShardedPartition> partitions;
  auto row = sqlite_.query(
      "select shard, number from partitions where table_id = ? order by shard, number", table);
  while (row.next()) {
    partitions.push_back({row.integer(0), row.integer(1)});
  }
  return partitions;
}

std::string Metadata::partition_head(TableId table, int64_t number) const {
  auto row =
      sqlite_.query("select head from partitions where table_id = ? and number = ?", table, number);
  expect(row.next());
  return row.bytes(0);
}

DeleteVector Metadata::delete_vector(TableId table, const Partition& partition) const {
  auto row =
      sqlite_.query("select count, bits from delete_vectors where table_id = ? and number = ?",
                    table, partition.number());
  expect(row.next());
  const std::string bits = row.bytes(1);
  DeleteVector deleted(partition.rows(), std::as_bytes(std::span(bits)));
  expect(deleted.count() == row.integer(0));
  return deleted;
}

Metadata::Place Metadata::place_of(const std::string& table) const {
  auto row = sqlite_.query("select id, next_partition from tables where name = ?", table);
  expect(row.next());
  return {row.integer(0), static_cast<uint64_t>(row.integer(1))};
}

Metadata::Place Metadata::place_of_new_table() const {
  return {sqlite_.integer(
      "select coalesce(max(seq), 0) + 1 from sqlite_sequence where name = 'tables'")};
}

std::vector<int64_t> Metadata::pin_ids() const {
  std::vector<int64_t> ids;
  if (format() > kOldestFormat) {
    for (auto row = sqlite_.query("select id from pins order by id"); row.next();) {
      ids.push_back(row.integer(0));
    }
  }
  return ids;
}

Pin Metadata::pin(int64_t id) const {
  auto row = sqlite_.query("select query_key, tables, query, plan from pins where id = ?", id);
  expect(row.next());
  return {id, row.bytes(0), row.bytes(1), row.bytes(2), row.bytes(3)};
}

void Metadata::add_pin(const Pin& pin) {
  if (format() == kOldestFormat) {
    sqlite_.run_script(kUpgradeForPins);
  }
  sqlite_.run("insert or replace into pins (query_key, tables, query, plan) values (?, ?, ?, ?)",
              pin.key, pin.tables, pin.query, pin.plan);
}

void Metadata::remove_pin(int64_t id) { sqlite_.run("delete from pins where id = ?", id); }

void Metadata::add_database(const std::string& database) {
  sqlite_.run("insert into databases values (?)", database);
  add_schema(database, std::string(kDefaultSchema));
}

void Metadata::add_schema(const std::string& database, const std::string& schema) {
  sqlite_.run("insert into schemas values (?, ?)", database, schema);
}

void Metadata::remove_database(const std::string& database) {
  sqlite_.run("delete from databases where name = ?", database);
}

void Metadata::remove_schema(const std::string& database, const std::string& schema) {
  sqlite_.run("delete from schemas where database = ? and name = ?", database, schema);
}

void Metadata::add_table(TableId table, const TableDefinition& definition) {
  sqlite_.run(
      "insert into tables (id, name, partition_rows, shards, replicated) values (?, ?, ?, ?, ?)",
      table, definition.name, definition.partition_rows, definition.segmentation.shards,
      definition.segmentation.replicated);
  add_definition(table, definition);
  add_layout(table, definition);
}

void Metadata::add_layout(TableId table, const TableDefinition& definition) {
  for (size_t i = 0; const std::string& key : definition.segmentation.keys) {
    sqlite_.run("insert into segment_keys values (?, ?, ?)", table, i++, key);
  }
  for (size_t i = 0; i < definition.cluster_keys.size(); ++i) {
    sqlite_.run("insert into cluster_keys values (?, ?, ?)", table, i, definition.cluster_keys[i]);
  }
  for (size_t i = 0; i < definition.columns.size(); ++i) {
    if (definition.columns[i].searched) {
      sqlite_.run("insert into searched_columns values (?, ?)", table, i);
    }
  }
}

void Metadata::redefine(const std::string& table, const TableDefinition& definition) {
  const TableId id = place_of(table).table;
  sqlite_.run("update tables set name = ?, revision = revision + 1 where id = ?", definition.name,
              id);
  for (const char* part :
       {"columns", "defaults", "primary_keys", "unique_keys", "foreign_keys", "views"}) {
    sqlite_.run(fmt::format("delete from {} where table_id = ?", part).c_str(), id);
  }
  add_definition(id, definition);
}

void Metadata::add_definition(TableId table, const TableDefinition& definition) {
  if (definition.view) {
    add_view(table, *definition.view);
  }
  for (size_t i = 0; i < definition.columns.size(); ++i) {
    const ColumnDefinition& column = definition.columns[i];
    const Type type = column.type;
    sqlite_.run("insert into columns values (?, ?, ?, ?, ?, ?, ?)", table, i, column.name,
                static_cast<int>(type.id), type.precision, type.scale, column.not_null);
  }
  for (size_t i = 0; i < definition.primary_key.size(); ++i) {
    sqlite_.run("insert into primary_keys values (?, ?, ?)", table, i, definition.primary_key[i]);
  }
  for (size_t number = 0; number < definition.unique_keys.size(); ++number) {
    for (size_t i = 0; const size_t column : definition.unique_keys[number]) {
      sqlite_.run("insert into unique_keys values (?, ?, ?, ?)", table, number, i++, column);
    }
  }
  for (const auto& [column, value] : definition.defaults) {
    sqlite_.run("insert into defaults values (?, ?, ?)", table, column, value.to_string());
  }
  for (size_t number = 0; number < definition.foreign_keys.size(); ++number) {
    const ForeignKey& key = definition.foreign_keys[number];
    for (size_t i = 0; i < key.columns.size(); ++i) {
      sqlite_.run("insert into foreign_keys values (?, ?, ?, ?, ?, ?)", table, number, i,
                  key.columns[i], key.table, key.referenced_columns[i]);
    }
  }
}

void Metadata::add_view(TableId table, const ViewDefinition& view) {
  sqlite_.run("insert into views values (?, ?, ?)", table, view.text, view.renamed_columns);
  for (const ViewReference& reference : view.references) {
    for (size_t i = 0; i < reference.columns.size(); ++i) {
      sqlite_.run("insert into view_references values (?, ?, ?, ?, ?)", table, reference.position,
                  i, reference.table, reference.columns[i]);
    }
  }
}

void Metadata::remove_table(const std::string& table) {
  sqlite_.run("delete from tables where name = ?", table);
}

void Metadata::remove_partitions(const std::string& table) {
  const TableId id = place_of(table).table;
  sqlite_.run("delete from partitions where table_id = ?", id);
  record(id, {});
}

void Metadata::record(TableId table, const PendingWrite& write) {
  auto kept = write.kept.begin();
  for (const PartitionRows& removed : write.removed) {
    kept = std::ranges::find(kept, write.kept.end(), removed.partition, &PartitionRows::partition);
    const uint64_t number = removed.partition->number();
    if (kept->count() == 0) {
      sqlite_.run("delete from partitions where table_id = ? and number = ?", table, number);
    } else {
      sqlite_.run("insert or replace into delete_vectors values (?, ?, ?, ?)", table, number,
                  kept->skipped->count(), kept->skipped->bytes());
    }
  }
  for (size_t i = 0; i < write.added.size(); ++i) {
    const Partition& added = *write.added[i].partition;
    sqlite_.run("insert into partitions values (?, ?, ?, ?)", table, added.number(),
                write.added_shards.empty() ? 0 : write.added_shards[i],
                std::as_bytes(std::span(added.head())));
  }
  sqlite_.run(
      "update tables set revision = revision + 1, next_partition = next_partition + ? where id = ?",
      write.added.size(), table);
}

}  // namespace crosswind
