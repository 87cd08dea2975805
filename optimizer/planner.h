// Join ordering: from a rewritten logical plan to a physical one.
#pragma once

#include "optimizer/estimate/estimator.h"
#include "optimizer/hints/steering.h"
#include "optimizer/optimizer.h"

namespace crosswind {

class CostModel;

// Turns every Join, those of shared sub-plans included, into a PhysicalJoin, and gives every node
// its estimate. The plan must have no dependent reference. The estimator must be this plan's.
void plan_joins(Plan& plan, Estimator& estimator, const CostModel& model, QueryContext& context,
                OptimizerProfile& profile, const Steering& steering = {});

}  // namespace crosswind
