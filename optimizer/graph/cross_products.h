// Connects a join graph that the query leaves in pieces, with as few cross products as will do.
#pragma once

#include "optimizer/graph/join_graph.h"

namespace crosswind {

// Adds edges, each within one scope.
void add_cross_products(JoinGraph& graph);

// Lets the two sets be joined though no predicate links them, if one scope has an input in each.
void allow_cross_product(JoinGraph& graph, const RelationSet& a, const RelationSet& b);

}  // namespace crosswind
