// Where a join filter may go, and where it may come from. This is the only place that decides it.
//
// A filter drops rows whose values hold a NULL or are not among its keys. That is legal in a scan
// if every row that the dropped one would have become, or been part of, carries those values up to
// the join, and if dropping it makes no other row appear or change.
#pragma once

#include <vector>

#include "plan/plan.h"

namespace crosswind {

// Whether the rows of that input leave no trace in the join's output unless they have a match.
bool drops_unmatched_rows(JoinKind kind, Side input);

constexpr Side other(Side side) { return side == Side::Left ? Side::Right : Side::Left; }
constexpr size_t input_of(Side side) { return side == Side::Left ? 0 : 1; }

// Of one join. Further ones would add little to its filters, and much to the search for them.
inline constexpr size_t kMostFilterKeys = 6;

// The join's first keys over one input, with null for each that lets NULL match.
ExprList filterable_keys(const PhysicalJoin& join, Side input);

// A scan, and its columns that equal some keys of a sub-plan's output. Only a key that is a bare
// column has any.
struct ScanKeys {
  NodePtr scan;
  std::vector<size_t> keys;  // Ascending.
  std::vector<ColumnRef> columns;
  // The scan must treat equal values alike, so it may not pause a filter: a grouping above would
  // else give partial groups, on which an expression could fail.
  bool steady = false;
};

// The scans that a filter on the keys may go to.
std::vector<ScanKeys> filter_targets(const NodePtr& sub_plan, const ExprList& keys);
// The scans whose rows hold every combination of values that the keys take.
std::vector<ScanKeys> filter_sources(const NodePtr& sub_plan, const ExprList& keys);

}  // namespace crosswind
