// What a bundle keeps of a table, and the table without rows that is made from that.
//
// The least and greatest values of a few rows come close to being the rows. So the bounds of a
// column are kept only for a partition with kLeastBoundedValues values in it. All smaller ones
// share one pair of bounds if they have so many together, and otherwise add nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "catalog/table.h"
#include "engine/bundle.h"
#include "plan/digest.h"

namespace crosswind {

inline constexpr uint64_t kLeastBoundedValues = 16;

struct PartitionSummary {
  uint32_t rows = 0;  // With the deleted ones.
  uint32_t deleted = 0;
  uint32_t shard = 0;
};

// In the order of SQL. Both are of one type, and not NULL.
bool precedes(const Value& a, const Value& b);

struct ValueBounds {
  Value least;
  Value greatest;
};

struct ChunkSummary {
  uint32_t nulls = 0;
  bool sorted = false;
  std::optional<ValueBounds> bounds;  // None if they are withheld, or all values are NULL.
};

struct ColumnSummary {
  bool is_read = false;  // By the bundle's queries. Without samples, no other has bounds.
  double distinct = 0;
  bool sorted = false;  // In each shard, if the table has any.
  bool has_dictionary = false;
  std::vector<ChunkSummary> chunks;  // By partition.
  std::vector<Value> sample;
};

struct TableSummary {
  uint64_t rows() const;

  TableDefinition definition;  // Empty in an anonymous bundle.
  Digest identity = 0;         // The digest of that.
  bool is_external = false;
  std::vector<PartitionSummary> partitions;
  std::map<size_t, ColumnSummary> columns;  // By position. An anonymous bundle has those read.
};

TableSummary summarize(const Table& table, const std::set<size_t>& read, BundleOptions form);

// It is not readable. The summary must fit the definition.
TablePtr stand_in_for(const TableSummary& summary, TableDefinition definition);

// Over all partitions that have any.
std::optional<ValueBounds> bounds_of(const ColumnSummary& column);

}  // namespace crosswind
