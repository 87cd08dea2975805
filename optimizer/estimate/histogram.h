// How the values of one column, NULLs apart, are spread: overlapping buckets, each taken to be
// uniform, and the values that are known to be frequent.
//
// Partitions with the zones [1, 10] and [6, 10] and equal numbers of rows put a quarter of all
// values at or below 5. A sample's buckets lie between its percentiles.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "optimizer/estimate/evidence.h"
#include "storage/table_version.h"

namespace crosswind {

// The order of two values of one type, neither NULL, as zone maps have it.
bool precedes(const Value& a, const Value& b);

class Histogram {
 public:
  // A bucket for each partition. Nothing unless all have bounds that can be measured.
  static std::optional<Histogram> of_zones(const TableVersion& table, size_t column, Type type);
  // From sample_percentiles(). Nothing if there is no value.
  static std::optional<Histogram> of_percentiles(const Finding& percentiles, Type type);

  // Nothing if the constant has no place among the values, as NULL and NaN have not.
  std::optional<double> share_below(const Value& constant, bool or_equal) const;
  // `distinct` is the number of the column's values.
  std::optional<double> share_equal(const Value& constant, double distinct) const;

  // Whether its buckets are many and hardly overlap, so that it can tell more than a sample.
  bool is_sharp() const { return is_sharp_; }

 private:
  struct Bucket {
    Value low;
    Value high;
    double rows = 0;
    bool is_open = false;  // It lies between those two, and has neither.
  };
  // A position on the column's axis, and the share of the values that are at it or up to it.
  struct Point {
    double position = 0;
    double share = 0;
  };

  explicit Histogram(Type type) : type_(type) {}

  bool fill(const std::vector<Bucket>& buckets);
  std::optional<double> position_of(const Value& value) const;
  double half_step() const { return type_.is_float() ? 0 : 0.5; }
  double share_up_to(double position, bool inclusive) const;

  Type type_;
  std::vector<std::string> texts_;  // Text is placed by its rank among these, as in a ZoneMap.
  std::vector<Point> cumulative_;   // Linear in between.
  std::vector<Point> frequent_;
  double frequent_share_ = 0;
  bool is_complete_ = false;  // No value lies outside the buckets.
  bool is_sharp_ = false;
};

// The bounds of 100 buckets of equal height, without repeats. The counts are two for each: how
// many of the sample's values lie between it and the one before, and how many equal it.
Finding sample_percentiles(const Column& sample);

// The constant in the units in which a column of numbers is stored. Nothing for NULL and NaN.
std::optional<double> stored_like(const Value& constant, Type column);

}  // namespace crosswind
