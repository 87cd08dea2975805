// Connects a join graph that the query leaves in pieces, with as few cross products as will do.
#pragma once

#include <vector>

#include "optimizer/graph/join_graph.h"

namespace crosswind {

// What may be inner-joined in any order: the inputs of a block of inner joins, each a relation or a
// full join. The whole tree has one, and so has each input that a non-inner join pads or hides.
using Scope = std::vector<RelationSet>;

// Adds edges, each within one scope. A scope must come after those inside it.
void add_cross_products(JoinGraph& graph, std::vector<Scope> scopes);

}  // namespace crosswind
