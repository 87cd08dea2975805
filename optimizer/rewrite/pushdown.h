// Predicate pushdown, for a rewrite that must see where its predicates end up.
#pragma once

#include "plan/properties.h"

namespace crosswind::rewrite {

// The sub-plan with the conjuncts added, and each conjunct as far down as it can go.
NodePtr filtered(const NodePtr& node, ExprList predicates, PlanAnalysis& analysis);

}  // namespace crosswind::rewrite
