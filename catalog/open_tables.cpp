#include "catalog/open_tables.h"

#include <algorithm>

namespace crosswind {
namespace {

// Lets go of what the catalog no longer lists. The last holder of its lease deletes its files.
template <class Open>
void close_unlisted(std::map<int64_t, Open>& open, const std::map<int64_t, int64_t>& listed) {
  std::erase_if(open, [&](const auto& entry) {
    const bool dropped = !listed.contains(entry.first);
    if (dropped) {
      entry.second.lease->mark_dropped();
    }
    return dropped;
  });
}

}  // namespace

// Leases are taken within the transaction, so nothing can be dropped and deleted before.
std::shared_ptr<const Contents> OpenTables::reload() {
  const auto transaction = metadata_.begin(Sqlite::Transaction::Read);
  auto contents = std::make_shared<Contents>(Contents{metadata_.databases()});
  const std::map<TableId, int64_t> revisions = metadata_.revisions();
  for (const auto [id, revision] : revisions) {
    if (!tables_.contains(id)) {
      tables_[id] = {std::make_shared<TableLease>(folder_, id)};
    }
    OpenTable& open = tables_[id];
    if (open.revision != revision) {
      open.table = load_table(id, open);
      open.revision = revision;
    }
    contents->tables.emplace(open.table->definition.name, open.table);
  }
  close_unlisted(tables_, revisions);
  load_pins();
  contents->pins = pins_;
  return contents;
}

void OpenTables::load_pins() {
  std::vector<int64_t> ids = metadata_.pin_ids();
  if (ids == pin_ids_) {
    return;
  }
  auto pins = std::make_shared<Pins>();
  for (const int64_t id : ids) {
    Pin pin = metadata_.pin(id);
    pins->emplace(std::string(pin.key), std::move(pin));
  }
  pins_ = std::move(pins);
  pin_ids_ = std::move(ids);
}

void OpenTables::load_partitions(TableId id, OpenTable& open) const {
  const std::map<int64_t, int64_t> deleted_counts = metadata_.deleted_counts(id);
  for (const auto [number, deleted_count] : deleted_counts) {
    if (!open.partitions.contains(number)) {
      const auto lease = std::make_shared<PartitionLease>(open.lease, number);
      open.partitions[number] = {
          lease, std::make_shared<Partition>(lease, number, metadata_.partition_head(id, number))};
    }
    // Deleted rows never come back, so a vector that has kept its count is the same.
    auto& [lease, partition, deleted] = open.partitions[number];
    if (deleted_count != (deleted ? deleted->count() : 0)) {
      deleted = std::make_shared<DeleteVector>(metadata_.delete_vector(id, *partition));
    }
  }
  close_unlisted(open.partitions, deleted_counts);
}

TablePtr OpenTables::load_table(TableId id, OpenTable& open) const {
  auto table = std::make_shared<Table>(Table{metadata_.definition(id)});
  if (table->definition.view) {
    return table;
  }
  load_partitions(id, open);
  Partitions partitions;
  const uint32_t shards = table->definition.segmentation.shards;
  for (const auto [shard, number] : metadata_.partitions_by_shard(id)) {
    const OpenPartition& entry = open.partitions.at(number);
    metadata_.expect(entry.partition->columns() == table->definition.columns.size());
    partitions.push_back(entry.partition);
    table->deleted.push_back(entry.deleted);
    if (shards > 0) {
      metadata_.expect(shard >= 0 && shard < shards);
      table->shards.push_back(shard);
    }
  }
  if (std::ranges::count(table->deleted, nullptr) == std::ssize(partitions)) {
    table->deleted.clear();
  }
  std::vector<Type> types;
  for (const ColumnDefinition& column : table->definition.columns) {
    types.push_back(column.type);
  }
  table->version = open.table && open.table->version->partitions() == partitions
                       ? open.table->version
                       : std::make_shared<TableVersion>(types, std::move(partitions));
  return table;
}

std::map<TableId, std::set<int64_t>> OpenTables::partition_numbers() const {
  std::map<TableId, std::set<int64_t>> numbers;
  for (const auto& [id, open] : tables_) {
    std::set<int64_t>& of_table = numbers[id];
    for (const auto& entry : open.partitions) {
      of_table.insert(entry.first);
    }
  }
  return numbers;
}

}  // namespace crosswind
