#include "optimizer/estimate/histogram.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "storage/zone_map.h"

namespace crosswind {
namespace {

constexpr size_t kBuckets = 100;
// A percentile is seen once or twice merely for having been picked.
constexpr double kLeastSightings = 4;
constexpr size_t kLeastSharpPartitions = 8;
constexpr double kMostSharpDepth = 2.5;  // Neighbours that share a bound have a depth of two.

}  // namespace

bool precedes(const Value& a, const Value& b) {
  if (a.type().is_float()) {
    return ZoneMap::key_of(a.as_double()) < ZoneMap::key_of(b.as_double());
  }
  return a.type() == kVarchar ? a.as_text() < b.as_text() : a.as_integer() < b.as_integer();
}

std::optional<Histogram> Histogram::of_zones(const TableVersion& table, size_t column, Type type) {
  if (table.is_external() && !type.stored_as_integer()) {
    return std::nullopt;  // A file's bounds of floats and text are not trusted.
  }
  std::vector<Bucket> buckets;
  for (const auto& partition : table.partitions()) {
    const ChunkStatistics& zone = partition->statistics(column);
    if (zone.nulls >= partition->rows()) {
      continue;
    }
    const double rows = partition->rows() - zone.nulls;
    if (type.stored_as_integer()) {
      buckets.push_back({Value::of(type, zone.range.min), Value::of(type, zone.range.max), rows});
    } else if (type == kVarchar) {
      buckets.push_back({Value::text(zone.min_text), Value::text(zone.max_text), rows});
    } else {
      buckets.push_back({Value::real(zone.min_double), Value::real(zone.max_double), rows});
    }
  }
  Histogram histogram(type);
  histogram.is_complete_ = true;
  histogram.is_sharp_ = buckets.size() >= kLeastSharpPartitions &&
                        table.zones(column).depth().mean <= kMostSharpDepth;
  return histogram.fill(buckets) ? std::optional(std::move(histogram)) : std::nullopt;
}

std::optional<Histogram> Histogram::of_percentiles(const Finding& percentiles, Type type) {
  const std::vector<Value>& bounds = percentiles.values;
  std::vector<Bucket> buckets;
  for (size_t i = 0; i < bounds.size(); ++i) {
    if (const double between = percentiles.counts.at(2 * i); between > 0) {
      buckets.push_back({bounds.at(i - 1), bounds[i], between, true});
    }
    buckets.push_back({bounds[i], bounds[i], percentiles.counts.at(2 * i + 1)});
  }
  Histogram histogram(type);
  return histogram.fill(buckets) ? std::optional(std::move(histogram)) : std::nullopt;
}

// Sweeps along the axis with the summed density of the buckets that are open.
bool Histogram::fill(const std::vector<Bucket>& buckets) {
  double total = 0;
  for (const Bucket& bucket : buckets) {
    total += bucket.rows;
    if (type_ == kVarchar) {
      texts_.insert(texts_.end(), {bucket.low.as_text(), bucket.high.as_text()});
    }
  }
  std::ranges::sort(texts_);
  texts_.erase(std::ranges::unique(texts_).begin(), texts_.end());
  struct Change {
    long double density = 0;
    double jump = 0;
    int opened = 0;
  };
  std::map<double, Change> changes;
  std::map<double, double> frequent;
  for (const auto& [low, high, rows, is_open] : buckets) {
    const double margin = is_open ? -half_step() : half_step();
    const double from = position_of(low).value_or(NAN) - margin;
    const double to = position_of(high).value_or(NAN) + margin;
    if (!std::isfinite(to - from)) {
      return false;
    }
    if (low == high && rows >= kLeastSightings) {
      frequent[from + margin] += rows / total;
      frequent_share_ += rows / total;
    }
    if (to <= from) {
      changes[from].jump += rows / total;
      continue;
    }
    const long double density = static_cast<long double>(rows / total) / (to - from);
    changes[from].density += density;
    changes[from].opened += 1;
    changes[to].density -= density;
    changes[to].opened -= 1;
  }
  Change sum;
  for (const auto& [position, change] : changes) {
    const Point last = cumulative_.empty() ? Point{position} : cumulative_.back();
    const double share = last.share + static_cast<double>(sum.density * (position - last.position));
    cumulative_.push_back({position, share});
    if (change.jump > 0) {
      cumulative_.push_back({position, share + change.jump});
    }
    sum.opened += change.opened;
    // Rounding must not fill a gap.
    sum.density = sum.opened > 0 ? std::max(sum.density + change.density, 0.0L) : 0;
  }
  for (const auto& [position, share] : frequent) {
    frequent_.push_back({position, share});
  }
  return !cumulative_.empty();
}

std::optional<double> Histogram::share_below(const Value& constant, bool or_equal) const {
  const std::optional<double> position = position_of(constant);
  if (!position) {
    return std::nullopt;
  }
  if (type_.is_float()) {
    return share_up_to(*position, or_equal);
  }
  const double cut = or_equal ? std::floor(*position) + 0.5 : std::ceil(*position) - 0.5;
  return share_up_to(cut, or_equal);
}

std::optional<double> Histogram::share_equal(const Value& constant, double distinct) const {
  const std::optional<double> position = position_of(constant);
  if (!position) {
    return std::nullopt;
  }
  const double others = std::max(distinct - static_cast<double>(frequent_.size()), 1.0);
  const double ordinary = std::max(1 - frequent_share_, 0.0) / others;
  const auto known = std::ranges::lower_bound(frequent_, *position, {}, &Point::position);
  if (known != frequent_.end() && known->position == *position) {
    // Partitions that are not constant may have more of it.
    return is_complete_ ? std::max(known->share, 1 / distinct) : known->share;
  }
  const bool is_outside =
      *position < cumulative_.front().position || *position > cumulative_.back().position;
  return is_complete_ && is_outside ? 0 : ordinary;
}

std::optional<double> Histogram::position_of(const Value& value) const {
  if (type_ != kVarchar) {
    return stored_like(value, type_);
  }
  if (value.is_null() || value.type() != kVarchar) {
    return std::nullopt;
  }
  const auto next = std::ranges::lower_bound(texts_, value.as_text());
  const bool is_bound = next != texts_.end() && *next == value.as_text();
  return 2 * static_cast<double>(next - texts_.begin()) + (is_bound ? 1 : 0);
}

double Histogram::share_up_to(double position, bool inclusive) const {
  const auto next = inclusive
                        ? std::ranges::upper_bound(cumulative_, position, {}, &Point::position)
                        : std::ranges::lower_bound(cumulative_, position, {}, &Point::position);
  if (next == cumulative_.begin() || next == cumulative_.end()) {
    return next == cumulative_.end() ? 1 : 0;
  }
  const Point& last = *std::prev(next);
  const double along = (position - last.position) / (next->position - last.position);
  return std::min(std::lerp(last.share, next->share, along), 1.0);
}

Finding sample_percentiles(const Column& sample) {
  std::vector<Value> values;
  for (size_t row = 0; row < sample.size(); ++row) {
    if (!sample.is_null(row)) {
      values.push_back(sample.at(row));
    }
  }
  std::ranges::sort(values, precedes);
  Finding found;
  auto counted = values.begin();
  for (size_t bound = 0; bound <= kBuckets && !values.empty(); ++bound) {
    const Value& value = values[bound * (values.size() - 1) / kBuckets];
    if (const auto equal = std::ranges::equal_range(counted, values.end(), value, precedes)) {
      found.values.push_back(value);
      found.counts.push_back(static_cast<double>(equal.begin() - counted));
      found.counts.push_back(static_cast<double>(equal.size()));
      counted = equal.end();
    }
  }
  return found;
}

std::optional<double> stored_like(const Value& constant, Type column) {
  if (constant.is_null() || constant.type() == kVarchar) {
    return std::nullopt;
  }
  const double stored = constant.type().is_float() ? constant.as_double()
                                                   : static_cast<double>(constant.as_integer());
  if (std::isnan(stored)) {
    return std::nullopt;
  }
  // Dividing is exact wherever the quotient is whole.
  const int digits = column.scale - constant.type().scale;
  return digits >= 0 ? stored * std::pow(10.0, digits) : stored / std::pow(10.0, -digits);
}

}  // namespace crosswind
