// A part of a plan that is being made, cut loose so that its rows can be counted.
#pragma once

#include <optional>
#include <vector>

#include "optimizer/graph/join_graph.h"
#include "plan/digest.h"

namespace crosswind {

struct SubPlan {
  // A logical plan whose result is the one number.
  Plan counting(const ColumnNames& names) const;

  NodePtr root;  // Logical, and without all that only speeds it up.
  std::vector<NodePtr> shared;
  std::vector<TablePtr> tables;  // One for each scan.
  // Of what it computes, given the tables. Aliases, column ids and unread columns do not count.
  Digest digest = 0;
};

// The node may be logical or physical. Nothing if it cannot run alone, as a correlated subquery or
// one round of a recursion cannot.
std::optional<SubPlan> cut_out(const NodePtr& node, const Plan& plan);

// Logical join trees whose cross product is the join of the set. None if there is no legal one.
std::vector<NodePtr> join_trees_of(const RelationSet& set, const JoinGraph& graph);

}  // namespace crosswind
