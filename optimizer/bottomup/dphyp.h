// Bottom-up dynamic programming over the connected pairs of a hypergraph: DPhyp, from Moerkotte and
// Neumann, "Dynamic Programming Strikes Back" (2008).
//
// Each relation, from the last to the first, grows into every connected set of which it is the
// lowest. Each neighbour of such a set grows likewise into every partner. The chain a-b-c gives
//
//   from c: nothing     from b: (b, c)     from a: (a, b), (a, bc), (ab, c)
//
// so that no pair comes twice, and each comes after all the pairs that make its two sets.
#pragma once

#include "optimizer/cost/search_space.h"

namespace crosswind {

BestPlans search_bottom_up(SearchSpace& space);

// Whether the simple edges alone give more pairs than that. It visits sets only, and so is quick.
bool surely_has_more_pairs(SearchSpace& space, uint64_t pairs);

}  // namespace crosswind
