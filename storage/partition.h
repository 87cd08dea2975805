// A micro-partition: an immutable file of encoded columns, and its statistics, which are in memory.
#pragma once

#include <memory>
#include <string>

#include "storage/column_chunk.h"

namespace crosswind {

struct ChunkStatistics {
  uint32_t nulls = 0;
  // Exact, over the values that are not NULL, for types stored as integers; empty if there is none.
  Range range{1, 0};
  // For DOUBLE, exact in SQL's order, where NaN is the greatest.
  double min_double = 0;
  double max_double = 0;
  // For VARCHAR, bounds only: long strings are cut, and the upper one is then rounded up.
  std::string min_text;
  std::string max_text;
  // There is no NULL, and no value is less than the one before it.
  bool sorted = false;
};

class Partition {
 public:
  // Never zero.
  uint32_t rows() const;
  const ChunkStatistics& statistics(size_t column) const;
  // The chunk, from the cache or else read and checked. It stays in memory while the pointer is
  // held. Thread-safe, and cheap when cached.
  std::shared_ptr<const ColumnChunk> pin(size_t column) const;
};

}  // namespace crosswind
