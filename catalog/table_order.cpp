#include "catalog/table_order.h"

namespace crosswind {

bool ascends_in_each_shard(const Table& table, size_t column) {
  // A table in a bundle may know that it is sorted, and withhold the bounds that would show it.
  const bool is_sorted = table.version->statistics(column).sorted;
  if (is_sorted || table.shards.empty() ||
      !table.definition.columns[column].type.stored_as_integer()) {
    return is_sorted;
  }
  const Partitions& partitions = table.version->partitions();
  for (size_t i = 0; i < partitions.size(); ++i) {
    const ChunkStatistics& chunk = partitions[i]->statistics(column);
    const bool continues_shard = i > 0 && table.shards[i - 1] == table.shards[i];
    if (!chunk.sorted ||
        (continues_shard && partitions[i - 1]->statistics(column).range.max > chunk.range.min)) {
      return false;
    }
  }
  return true;
}

}  // namespace crosswind
