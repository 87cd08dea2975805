// Cuts a connected set into two connected sets in every way, each once: MinCutConservative, of the
// MinCutBranch family (Fender and others, "Effective and Robust Pruning for Top-Down Join
// Enumeration Algorithms", 2012).
//
// One side starts as the lowest relation and takes in one neighbour at a time. When that splits the
// rest, it also takes in all the pieces but one. In the star with hub h and leaves a, b, c, taking
// h into {a} leaves {b} and {c}, so it cuts (ahc, b) and (ahb, c), and never tries (ah, bc).
#pragma once

#include <functional>
#include <vector>

#include "optimizer/graph/join_graph.h"

namespace crosswind {

class Partitioner {
 public:
  using Visit = std::function<void(const RelationSet&, const RelationSet&)>;

  // A hyperedge counts as an edge between the lowest relations of its sides. That loses no cut, but
  // lets through some that are illegal, or of which a side has no plan.
  explicit Partitioner(const JoinGraph& graph);

  void for_each_cut(const RelationSet& set, const Visit& visit) const;

 private:
  void take_in(size_t relation, const RelationSet& set, const RelationSet& rest,
               const RelationSet& kept_out, const Visit& visit) const;
  RelationSet neighbours(const RelationSet& set) const;
  RelationSet piece_of(const RelationSet& set) const;

  std::vector<RelationSet> adjacent_;
};

}  // namespace crosswind
