// Dynamic programming over the ranges of one order of the relations: Neumann and Radke, "Adaptive
// Optimization of Very Large Join Queries" (2018).
//
// Given the order a, b, c, d, it finds the best of the trees that join only neighbouring ranges,
// such as (ab)(cd) or a((bc)d). Those are a cubic number of pairs, whatever the graph's shape.
#pragma once

#include "optimizer/cost/search_space.h"

namespace crosswind {

// The order is that of IKKBZ. The plan is never worse than the greedy one, which it gives if that
// order has none, as can be with outer joins or hints.
BestPlans search_linearized(SearchSpace& space);

// What it may take, in pairs of a sparse graph. Those of a dense one have more keys to price.
double linearized_effort(const JoinGraph& graph);

}  // namespace crosswind
