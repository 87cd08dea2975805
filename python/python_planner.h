// A planner that is a Python object.
#pragma once

#include "optimizer/cost/search_space.h"
#include "python/callback.h"

namespace crosswind {

// Checks the tree that the planner gives, and picks the best method for each of its joins.
BestPlans search_in_python(const Callback& planner, SearchSpace& space);

void bind_search_space(nb::module_& module);

}  // namespace crosswind
