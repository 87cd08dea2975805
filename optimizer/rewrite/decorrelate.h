// Makes the right input of one dependent join uncorrelated. unnest.cpp has the idea and its terms.
//
// The results may hold further dependent joins, but have no free column.
#pragma once

#include "optimizer/rewrite/domain.h"

namespace crosswind::rewrite {

// Whether it is a Join whose right input reads columns of its left.
bool is_dependent(const NodePtr& node, PlanAnalysis& analysis);

// The sub-plan without its correlated predicates, which are appended to `lifted`. Null unless
// that leaves it uncorrelated: a predicate lifted halfway would be missed where the domain joins.
NodePtr lift_predicates(const NodePtr& node, ExprList& lifted, PlanAnalysis& analysis);

// A sub-plan, and the columns in it that bind the original's free columns. For each value in the
// domain, the rows bound to it are exactly those that the original gives for that value. Other rows
// may be anything.
Renamed decorrelate(const NodePtr& node, Domain& domain, Context& context);

// For an Aggregate without keys: the domain's left input, each row with the aggregate's outputs.
// That input holds every value that needs a row, so this spares the join with the domain.
NodePtr add_aggregate_to_left(const NodePtr& node, Domain& domain, Context& context);

}  // namespace crosswind::rewrite
