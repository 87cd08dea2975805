// What a statement's hints demand of each join graph, leaf and grouping of its rewritten plan.
#pragma once

#include <span>
#include <vector>

#include "optimizer/cost/directives.h"
#include "optimizer/hints/outline.h"

namespace crosswind::hints {

// A set of relations that must be a sub-tree, and the hint behind each thing that is said of it.
struct Subtree {
  Directive directive() const;

  RelationSet set;
  const Hint* hint = nullptr;  // The first that named it.
  const Hint* built = nullptr;
  const Hint* algorithm = nullptr;
  const Hint* filters = nullptr;
};

struct RowCount {
  RelationSet set;
  const Hint* hint = nullptr;
};

// Both have smaller sets first. Of any two sub-trees, one holds the other or they are disjoint.
struct GraphDemands {
  std::vector<Subtree> subtrees;
  std::vector<RowCount> rows;
};

struct LeafDemand {
  Leaves leaves;
  const Hint* hint = nullptr;
};

// It points into the hints.
struct Demands {
  std::vector<GraphDemands> graphs;   // One for each of the outline's.
  std::vector<LeafDemand> leaf_rows;  // Of leaves that are not relations of any graph.
  std::vector<LeafDemand> groupings;  // Each of the lowest grouping that reads those leaves.
};

// Refuses a hint whose names have no place in the plan, or that contradicts another.
Demands place_hints(std::span<const Hint> hints, const Outline& outline);

[[noreturn]] void refuse_both(const Hint& hint, const Hint& earlier);

}  // namespace crosswind::hints
