// What the relations of a join graph are called in hints, traces and plug-ins. Each name is unique
// in its statement, and does not depend on the order of any join.
//
//   orders      a FROM item, perhaps filtered; orders#2 is the next one with that alias
//   orders~2    the second of the copies that a rewrite has made of it
//   values~1    rows that are no FROM item; shared~1 reads a sub-plan that a rewrite has shared
//   s           anything else that is all of a subquery in FROM, a WITH query or a view
//   orders+     anything else that reads only that leaf, such as a grouping of it
//   orders+2    anything else that reads it and two more leaves, which come later in the alphabet
#pragma once

#include <span>
#include <string>
#include <vector>

#include "optimizer/graph/join_graph.h"

namespace crosswind {

// Tells apart the leaves that rewrites have left with one name, or with none.
void number_copies(Plan& plan);

std::string leaf_name(const Node& leaf);
// Whether the query has written it, as against a rewrite having added it.
bool is_original(const Node& leaf);
// Whether the relation is a leaf with nothing but filters and computed columns over it.
bool is_plain_leaf(const Node& relation);

// One for each relation of a graph.
std::vector<std::string> relation_names(std::span<const NodePtr> relations);
std::vector<std::string> relation_names(const JoinGraph& graph);

}  // namespace crosswind
