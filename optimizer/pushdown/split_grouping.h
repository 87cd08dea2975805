// Splits a grouping into a partial one below some joins, and one above them that merges its parts.
// This alone decides whether the accumulators allow that.
#pragma once

#include <optional>
#include <vector>

#include "plan/column_set.h"
#include "plan/plan.h"

namespace crosswind {

// Operators of one input each, from the lowest up.
using OperatorStack = std::vector<Operator>;

struct SplitGrouping {
  Aggregate partial;
  OperatorStack above;
};

// `above` stands on the joins: Filters and Maps, and then the grouping. `site` is a sub-plan whose
// rows the joins may drop or repeat but never pad, and of which they read `read_by_joins`.
std::optional<SplitGrouping> split_grouping(OperatorStack above, const NodePtr& site,
                                            const ColumnSet& read_by_joins, ColumnNames& names);

}  // namespace crosswind
