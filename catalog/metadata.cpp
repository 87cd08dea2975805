#include "catalog/metadata.h"

#include "core/error.h"

namespace crosswind {
namespace {

constexpr int64_t kCatalogFormat = 1;

constexpr const char* kSchema = R"(
  create table tables (
    id integer primary key autoincrement,
    name text not null unique,
    partition_rows integer not null);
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
    head blob not null,
    primary key (table_id, number));
)";

}  // namespace

Metadata::Metadata(const DatabaseFolder& folder)
    : sqlite_(folder.is_temporary() ? ":memory:" : folder.path() / "catalog.db") {
  // The default rollback journal stays, since leases rely on readers holding off commits. Under it
  // a commit is the journal's deletion, which only `extra` makes durable.
  sqlite_.run_script("pragma foreign_keys = on; pragma synchronous = extra");
  if (sqlite_.integer("pragma user_version") == 0) {
    create_schema(folder);
  }
  if (const int64_t format = sqlite_.integer("pragma user_version"); format != kCatalogFormat) {
    throw Error(ErrorKind::Storage,
                "the catalog '{}' has format version {}, and this Crosswind reads version {}: it "
                "was written by a newer Crosswind, or by another program",
                sqlite_.path(), format, kCatalogFormat);
  }
}

void Metadata::create_schema(const DatabaseFolder& folder) {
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
  sqlite_.run_script(fmt::format("{} pragma user_version = {}", kSchema, kCatalogFormat));
  transaction.commit();
}

void Metadata::expect(bool sound) const {
  if (!sound) {
    throw Error(ErrorKind::Storage, "the catalog '{}' is damaged", sqlite_.path());
  }
}

std::vector<TableId> Metadata::tables() const {
  std::vector<TableId> ids;
  for (auto row = sqlite_.query("select id from tables order by id"); row.next();) {
    ids.push_back(row.integer(0));
  }
  return ids;
}

TableDefinition Metadata::definition(TableId id) const {
  auto table = sqlite_.query("select name, partition_rows from tables where id = ?", id);
  expect(table.next() && table.integer(1) > 0);
  TableDefinition definition{.name = table.bytes(0),
                             .partition_rows = static_cast<uint32_t>(table.integer(1))};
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
  const auto key_column = [&](const Sqlite::Statement& row) {
    expect(row.integer(0) >= 0 && row.integer(0) < std::ssize(definition.columns));
    return static_cast<size_t>(row.integer(0));
  };
  auto primary =
      sqlite_.query("select key_column from primary_keys where table_id = ? order by position", id);
  while (primary.next()) {
    definition.primary_key.push_back(key_column(primary));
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
  return definition;
}

std::vector<std::string> Metadata::partition_heads(TableId table, size_t first) const {
  std::vector<std::string> heads;
  auto row = sqlite_.query(
      "select number, head from partitions where table_id = ? and number >= ? order by number",
      table, first);
  while (row.next()) {
    expect(static_cast<size_t>(row.integer(0)) == first + heads.size());
    heads.push_back(row.bytes(1));
  }
  return heads;
}

TableId Metadata::next_table_id() const {
  return sqlite_.integer("select coalesce(max(seq), 0) + 1 from sqlite_sequence");
}

void Metadata::add_table(TableId table, const TableDefinition& definition) {
  sqlite_.run("insert into tables values (?, ?, ?)", table, definition.name,
              definition.partition_rows);
  for (size_t i = 0; i < definition.columns.size(); ++i) {
    const ColumnDefinition& column = definition.columns[i];
    const Type type = column.type;
    sqlite_.run("insert into columns values (?, ?, ?, ?, ?, ?, ?)", table, i, column.name,
                static_cast<int>(type.id), type.precision, type.scale, column.not_null);
  }
  for (size_t i = 0; i < definition.primary_key.size(); ++i) {
    sqlite_.run("insert into primary_keys values (?, ?, ?)", table, i, definition.primary_key[i]);
  }
  for (size_t number = 0; number < definition.foreign_keys.size(); ++number) {
    const ForeignKey& key = definition.foreign_keys[number];
    for (size_t i = 0; i < key.columns.size(); ++i) {
      sqlite_.run("insert into foreign_keys values (?, ?, ?, ?, ?, ?)", table, number, i,
                  key.columns[i], key.table, key.referenced_columns[i]);
    }
  }
}

void Metadata::add_partitions(TableId table, const Partitions& partitions) {
  for (const auto& partition : partitions) {
    sqlite_.run("insert into partitions values (?, ?, ?)", table, partition->number(),
                std::as_bytes(std::span(partition->head())));
  }
}

void Metadata::remove_table(TableId table) {
  sqlite_.run("delete from tables where id = ?", table);
}

}  // namespace crosswind
