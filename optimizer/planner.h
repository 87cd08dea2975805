// Join ordering: from a rewritten logical plan to a physical one.
#pragma once

#include "optimizer/estimate/estimator.h"
#include "optimizer/optimizer.h"

namespace crosswind {

extern const Setting kPlanner;

// Turns every Join, those of shared sub-plans included, into a HashJoin, and gives every node its
// estimate. The plan must have no dependent reference. The estimator must be this plan's.
void plan_joins(Plan& plan, Estimator& estimator, QueryContext& context, OptimizerProfile& profile);

// kPlanner, and the settings of the searches.
std::vector<const Setting*> planner_settings();

}  // namespace crosswind
