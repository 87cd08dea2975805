// The planner's part in pruning. docs/pruning.md says when each step is legal.
#pragma once

#include "core/query_context.h"
#include "plan/plan.h"

namespace crosswind {

// Replaces a grouping without keys by its one row, where statistics give each output exactly.
// Gives the groupings that it has replaced.
std::vector<NodePtr> answer_from_metadata(Plan& plan, QueryContext& context);

// Gives scans the verdicts on their partitions, by which the estimator then bounds their rows.
void prune_partitions(Plan& plan, QueryContext& context);

// The same on the finished plan, for the scans whose predicates have changed since or that stand
// below a LIMIT. If pruning is left to the scans, it only tells them of the limit.
void settle_partitions(Plan& plan, QueryContext& context);

}  // namespace crosswind
