// Checks the invariants of a plan, to catch a faulty rewrite where it happens.
#pragma once

#include "plan/plan.h"

namespace crosswind {

enum class PlanStage : uint8_t {
  Logical,   // Dependent joins and DISTINCT aggregates are allowed, and physical joins are not.
  Physical,  // The other way round.
};

// Throws InternalError unless each column is made once, is read only where it is visible and with
// its type, no node occurs twice, and each operator is well formed.
void verify_plan(const Plan& plan, PlanStage stage);

}  // namespace crosswind
