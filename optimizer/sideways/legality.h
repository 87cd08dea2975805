// Where a join filter may go. This is the only place that decides it.
//
// A filter drops rows whose value is NULL or not among a build's keys. That is legal in a scan if
// every row that the dropped one would have become, or been part of, carries that value up to the
// join, and if dropping it makes no other row appear or change.
#pragma once

#include <vector>

#include "plan/plan.h"

namespace crosswind {

// Whether probe rows without a match leave no trace in the join's output.
bool drops_unmatched_probe_rows(JoinKind kind, Side build);

struct FilterableColumn {
  NodePtr scan;
  ColumnRef column;
  bool steady = false;  // As in JoinFilterTarget.
};

// The scans that a filter on this key of the sub-plan's output may go to. Only a bare column of a
// type stored as an integer has any, and it has at most one column in each scan.
std::vector<FilterableColumn> filterable_columns(const NodePtr& probe, const ExprPtr& key);

}  // namespace crosswind
