// The join graphs of a rewritten plan, seen only as the leaves that each of their relations reads.
//
// A name in a hint stands for a set of leaves, which is what lasts through the rewrites. In
//
//   select ... from a, (select ... from b, c group by ...) s
//
// the set {b, c} has two places: the whole of the inner graph, and the relation s of the outer one.
// The set {a, b} has none, since no join gives b to a without c.
#pragma once

#include <boost/dynamic_bitset.hpp>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "optimizer/graph/relation_set.h"
#include "plan/hints.h"
#include "plan/plan.h"

namespace crosswind::hints {

using Leaves = boost::dynamic_bitset<>;

// Some relations of one graph.
struct Place {
  size_t graph = 0;
  RelationSet set;
};

class Outline {
 public:
  struct Graph {
    // Those that read any of the leaves.
    RelationSet relations_with(const Leaves& wanted) const;
    Leaves leaves_of(const RelationSet& set) const;
    std::string names_of(const RelationSet& set) const;

    std::vector<std::string> names;  // These three are by relation.
    std::vector<Leaves> leaves;
    std::vector<bool> is_plain;
    Leaves all;
  };

  struct Meaning {
    Leaves leaves;
    bool is_leaf = false;           // And not a subquery that has only one.
    std::optional<Place> relation;  // That has exactly this name.
  };

  // Copies of leaves must have been numbered.
  explicit Outline(const Plan& plan);

  // Each comes before those that it is a part of.
  const std::vector<Graph>& graphs() const { return graphs_; }
  // Refuses the hint if the plan has nothing of that name.
  Meaning meaning_of(const Hint::Argument& name, const Hint& hint) const;
  // Where some relations read these leaves, and no others that the query has written.
  std::vector<Place> places_of(const Leaves& leaves) const;
  std::string why_not_joined(const Leaves& leaves) const;

  // Also of the physical plan that is made of this one.
  Leaves leaves_of(const Node& node) const;

 private:
  void add_graphs(const NodePtr& node);
  Leaves none() const { return Leaves(labels_.size()); }
  bool covers(const Leaves& leaves, const Leaves& relation) const;

  std::map<std::string, size_t> positions_;  // Of the leaves, by name.
  std::vector<LabelPtr> labels_;
  Leaves originals_;
  std::vector<Graph> graphs_;
  std::map<std::string, std::pair<size_t, size_t>> relations_;  // The graph, and the place in it.
};

}  // namespace crosswind::hints
