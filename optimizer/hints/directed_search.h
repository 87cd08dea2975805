// Makes one join graph ready to be searched under hints, or says why no plan for it obeys them.
#pragma once

#include "optimizer/cost/search_space.h"
#include "optimizer/hints/demands.h"

namespace crosswind::hints {

// Adds the edges without which the sub-trees could not be made.
void add_cross_products(JoinGraph& graph, std::span<const Subtree> subtrees);

// Gives the space its directives. Refuses the hint to blame if they leave no plan, so that no
// planner has to find that out.
void direct(SearchSpace& space, std::span<const Subtree> subtrees, const Outline::Graph& outline);

// A plan that obeys the directives, for when they have led a planner into a dead end: the greedy
// one, or failing that the best. The result lacks the whole set if there is none.
BestPlans search_for_any_plan(SearchSpace& space);

}  // namespace crosswind::hints
