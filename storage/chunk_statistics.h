// What is known about one column of one micro-partition without reading it.
#pragma once

#include <string>

#include "core/column.h"

namespace crosswind {

struct ChunkStatistics {
  // A bound of text is a whole value if it is shorter than this.
  static constexpr size_t kBoundBytes = 64;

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

// `valid` may be null. T is any of the physical types.
template <class T>
ChunkStatistics statistics_of(std::span<const T> values, const bool* valid);

// False only if no value can lie within the bounds of both.
bool may_share_values(Type type, const ChunkStatistics& a, const ChunkStatistics& b);

}  // namespace crosswind
