// Greedy operator ordering (Fegaras, 1998): of all the plans so far, join the two with the smallest
// result, until one is left. It tries a quadratic number of pairs, and spends none of the budget.
#pragma once

#include "optimizer/cost/search_space.h"

namespace crosswind {

BestPlans search_greedily(SearchSpace& space);

}  // namespace crosswind
