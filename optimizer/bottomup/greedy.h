// Searches that never look back: of all the plans so far they join two, until one is left. They try
// a quadratic number of pairs, and spend none of the budget. They differ in which two they pick.
#pragma once

#include "optimizer/cost/search_space.h"

namespace crosswind {

// Those with the smallest result: greedy operator ordering (Fegaras, 1998).
BestPlans search_greedily(SearchSpace& space);
// Those that the query names first, of which it builds the later. It reads no estimate.
BestPlans search_as_written(SearchSpace& space);
// Any, with the cheaper side built.
BestPlans search_at_random(SearchSpace& space);

}  // namespace crosswind
