// The bounds of one column in every partition of a table, and in every aligned run of 2, 4, 8, ...
// partitions, so that one test can settle a whole run.
//
// Values of all types are turned into integer keys that compare with the bounds as the values do.
// An integer is its own key. Text is ranked: if the bounds are 'b' and 'd', then 'a', 'b', 'c' and
// 'd' have the keys 0, 1, 2 and 3, and so two values with an even key need not be equal.
#pragma once

#include <string_view>
#include <vector>

#include "storage/partition.h"

namespace crosswind {

// What some rows may hold. They need not reach the bounds.
struct Zone {
  Range keys{1, 0};  // Empty if there is nothing but NULL.
  bool has_null = false;
};

class ZoneMap {
 public:
  // The partitions must outlive it.
  ZoneMap(const Partitions& partitions, size_t column, Type type);

  // As in SQL, -0.0 equals 0.0, and NaN is the greatest.
  static Int128 key_of(double value);
  Int128 key_of(std::string_view text) const;
  static double float_of(Int128 key);

  const Zone& operator[](size_t partition) const { return hulls_[0][partition]; }
  // Run r of level l is the partitions from r * 2^l up to (r + 1) * 2^l. Its hull is what any of
  // their zones has, and its core what all of them have.
  const Zone& hull(size_t level, size_t run) const { return hulls_[level][run]; }
  const Zone& core(size_t level, size_t run) const { return cores_[level][run]; }

  // How many partitions a look-up has to read, for a value that is some partition's bound.
  struct Depth {
    double mean = 0;
    size_t most = 0;
  };
  Depth depth() const;

 private:
  Range keys_in(const Partition& partition, size_t column, Type type) const;
  void add_level();

  std::vector<std::string_view> texts_;  // All different bounds, in order.
  std::vector<std::vector<Zone>> hulls_;
  std::vector<std::vector<Zone>> cores_;
};

}  // namespace crosswind
