// From the binder's logical plan to a physical one: rewrites, join ordering, join filters.
#pragma once

#include <vector>

#include "core/query_context.h"
#include "optimizer/estimate/aids.h"
#include "optimizer/optimizer_profile.h"
#include "plan/plan.h"

namespace crosswind {

// What the engine lends the optimizer, beyond the plan and the settings.
struct PlanningAids {
  EstimationAids estimation;
};

// The result has no Join, no dependent reference and no DISTINCT aggregate, and every node has
// its estimate.
Plan optimize(Plan plan, QueryContext& context, OptimizerProfile& profile,
              const PlanningAids& aids = {});

// The first half of optimize(): the logical plan that the planners start from.
Plan rewrite_plan(Plan plan, QueryContext& context, OptimizerProfile& profile,
                  const PlanningAids& aids = {});

std::vector<const Setting*> optimizer_settings();

}  // namespace crosswind
