// From the binder's logical plan to a physical one: rewrites, join ordering, join filters.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/query_context.h"
#include "plan/plan.h"

namespace crosswind {

struct OptimizerProfile {
  struct Pass {
    std::string name;
    double time_ms = 0;
    bool changed = false;
  };

  std::vector<Pass> passes;
  std::map<std::string, uint64_t> counters;  // Such as the pairs that the search tried.
  std::vector<std::string> fallbacks;        // Searches that ran out of budget.
};

// The result has no Join, no dependent reference and no DISTINCT aggregate, and every node has
// its estimate.
Plan optimize(Plan plan, QueryContext& context, OptimizerProfile& profile);

// The first half of optimize(): the logical plan that the planners start from.
Plan rewrite_plan(Plan plan, QueryContext& context, OptimizerProfile& profile);

std::vector<const Setting*> optimizer_settings();

}  // namespace crosswind
