// Decides where among a grouping's joins a partial grouping goes, if anywhere.
#pragma once

#include "optimizer/pushdown/split_grouping.h"
#include "optimizer/search.h"
#include "plan/properties.h"
#include "plan/pushdown_setting.h"

namespace crosswind {

// A join graph that has been searched.
struct OrderedJoins {
  SearchSpace& space;
  SearchResult& found;  // Is replaced if a partial grouping makes another order better.
  OptimizerProfile& profile;
};

NodePtr stack_on(NodePtr input, const OperatorStack& operators, Estimator& estimator);

// The physical plan for the joins and for `above`, which is as split_grouping() takes it.
NodePtr plan_grouped_joins(const OrderedJoins& joins, const OperatorStack& above, Plan& plan,
                           Estimator& estimator, PlanAnalysis& analysis);

}  // namespace crosswind
