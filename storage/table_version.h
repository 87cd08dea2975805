// The rows of a table at one moment: an immutable list of micro-partitions, and what is derived
// from them on first use and then kept. Thread-safe.
//
// A row's id is its position in that list, counting through the partitions in order.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/column.h"
#include "core/dictionary.h"
#include "storage/partition.h"

namespace crosswind {

struct ColumnStatistics {
  uint64_t nulls = 0;
  Range range{1, 0};    // As in ChunkStatistics.
  bool sorted = false;  // Likewise, through all partitions; only for types stored as integers.
  double distinct_estimate = 0;
};

// The dictionaries of all partitions of a column, merged.
struct MergedDictionary {
  std::shared_ptr<const Dictionary> dictionary;
  // Per partition, the merged code of each of its own; empty where they are the same.
  std::vector<std::vector<int32_t>> translations;
};

class TableVersion {
 public:
  uint64_t rows() const;
  const std::vector<std::shared_ptr<const Partition>>& partitions() const;
  // The id of each partition's first row, and lastly rows().
  std::span<const uint64_t> first_rows() const;

  const ColumnStatistics& statistics(size_t column) const;
  // Null unless the column is a VARCHAR with at most 65,536 values, every partition of which has
  // Encoding::Dictionary. Finding that out reads no data in the usual case.
  const MergedDictionary* dictionary(size_t column) const;
  // The column's values in a sample of up to 2,048 rows: the same rows for each column, drawn
  // uniformly with a fixed seed, and the whole table if it is that small.
  const Column& sample(size_t column) const;
};

}  // namespace crosswind
