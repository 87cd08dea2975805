// The order that a physical sub-plan's rows arrive in.
//
// It rests on how the tables lie now, so it may guide a choice but never an answer: an operator
// that counts on an order still works, more slowly, on rows that have lost it.
#pragma once

#include <limits>

#include "plan/column_set.h"
#include "plan/plan.h"

namespace crosswind {

inline constexpr double kAnyRun = std::numeric_limits<double>::infinity();

// Whether a Scan gives the column at that index of its table in ascending order. It may start
// afresh with each shard, if no value is in two of them.
bool scans_in_order(const Node& scan, size_t index);

// The columns whose values ascend: those for which the executors' streams have a `clustering`. Left
// out are those whose table has more rows for each value than `longest_mean_run`.
ColumnSet ascending_columns(const Node& node, double longest_mean_run = kAnyRun);

// Whether such a join gives its rows in the order of the input that it does not build.
constexpr bool keeps_probe_order(JoinKind kind, Side build) {
  return kind == JoinKind::Inner || (kind != JoinKind::Full && build == Side::Right);
}

// Whether it may be the first key of a merge join.
bool can_merge_on(const Expr& left, const Expr& right, NullMatch nulls);

// Whether the key compares two columns that have the same bits wherever they match.
bool has_identical_sides(const JoinKey& key);

}  // namespace crosswind
