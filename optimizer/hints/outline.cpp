#include "optimizer/hints/outline.h"

#include <algorithm>

#include "optimizer/graph/relation_names.h"
#include "optimizer/hints/refusal.h"
#include "plan/label.h"

namespace crosswind::hints {
namespace {

void collect_relations(const NodePtr& node, std::vector<NodePtr>& relations) {
  if (!is_join_tree(*node)) {
    relations.push_back(node);
    return;
  }
  for (const NodePtr& input : node->inputs) {
    collect_relations(input, relations);
  }
}

}  // namespace

RelationSet Outline::Graph::relations_with(const Leaves& wanted) const {
  RelationSet set;
  for (size_t relation = 0; relation < leaves.size(); ++relation) {
    set |= leaves[relation].intersects(wanted) ? RelationSet::of(relation) : RelationSet();
  }
  return set;
}

Leaves Outline::Graph::leaves_of(const RelationSet& set) const {
  Leaves found(all.size());
  for (const size_t relation : set) {
    found |= leaves[relation];
  }
  return found;
}

std::string Outline::Graph::names_of(const RelationSet& set) const {
  std::string text;
  for (const size_t relation : set) {
    text += (text.empty() ? "" : " ") + names[relation];
  }
  return set.size() == 1 ? text : "(" + text + ")";
}

Outline::Outline(const Plan& plan) {
  for (const Node* leaf : crosswind::leaves_of(plan)) {
    positions_[leaf_name(*leaf)] = labels_.size();
    labels_.push_back(*label_in(leaf->op));
    originals_.push_back(is_original(*leaf));
  }
  add_graphs(plan.root);
  for (const NodePtr& shared : plan.shared) {
    add_graphs(shared);
  }
}

void Outline::add_graphs(const NodePtr& node) {
  std::vector<NodePtr> below = is_join_tree(*node) ? std::vector<NodePtr>() : node->inputs;
  if (is_join_tree(*node)) {
    collect_relations(node, below);
  }
  for (const NodePtr& input : below) {
    add_graphs(input);
  }
  // A larger tree is ordered in parts, which no hint can foresee.
  if (!is_join_tree(*node) || below.size() > RelationSet::kCapacity) {
    return;
  }
  Graph graph{.names = relation_names(below), .all = none()};
  for (size_t relation = 0; relation < below.size(); ++relation) {
    graph.all |= graph.leaves.emplace_back(leaves_of(*below[relation]));
    graph.is_plain.push_back(is_plain_leaf(*below[relation]));
    relations_[graph.names[relation]] = {graphs_.size(), relation};
  }
  graphs_.push_back(std::move(graph));
}

// A copy that a later rewrite has made has no label.
Leaves Outline::leaves_of(const Node& node) const {
  Leaves leaves = none();
  for (const Node* leaf : crosswind::leaves_of(node)) {
    if (const auto position = positions_.find(leaf_name(*leaf));
        *label_in(leaf->op) && position != positions_.end()) {
      leaves.set(position->second);
    }
  }
  return leaves;
}

Outline::Meaning Outline::meaning_of(const Hint::Argument& name, const Hint& hint) const {
  const std::string text = name.path[0] + name.suffix;
  if (const auto found = relations_.find(text); found != relations_.end()) {
    const auto [graph, relation] = found->second;
    return {graphs_[graph].leaves[relation], graphs_[graph].is_plain[relation],
            Place{graph, RelationSet::of(relation)}};
  }
  Meaning meaning{none()};
  for (size_t leaf = 0; leaf < labels_.size() && name.suffix.empty(); ++leaf) {
    for (const Label* label = labels_[leaf].get(); label && originals_[leaf];
         label = label->within.get()) {
      if (label->name == text) {
        meaning.leaves.set(leaf);
        meaning.is_leaf |= label == labels_[leaf].get();
      }
    }
  }
  if (const auto leaf = positions_.find(text); leaf != positions_.end()) {
    meaning.leaves.set(leaf->second);
    meaning.is_leaf = true;
  }
  meaning.is_leaf &= meaning.leaves.count() == 1;
  if (meaning.leaves.any()) {
    return meaning;
  }
  if (name.suffix.empty()) {
    refuse(hint, "the plan does not read {}, since the answer cannot depend on its rows", text);
  }
  std::vector<std::string> names;
  for (const auto& [known, place] : relations_) {
    names.push_back(known);
  }
  refuse(hint, "under these settings the plan has no relation {}{}", text, suggestion(text, names));
}

bool Outline::covers(const Leaves& leaves, const Leaves& relation) const {
  return !relation.intersects(leaves) || (relation & originals_).is_subset_of(leaves);
}

std::vector<Place> Outline::places_of(const Leaves& leaves) const {
  std::vector<Place> places;
  for (size_t i = 0; i < graphs_.size(); ++i) {
    const Graph& graph = graphs_[i];
    if (leaves.is_subset_of(graph.all) &&
        std::ranges::all_of(graph.leaves, [&](const Leaves& one) { return covers(leaves, one); })) {
      places.push_back({i, graph.relations_with(leaves)});
    }
  }
  return places;
}

std::string Outline::why_not_joined(const Leaves& leaves) const {
  for (const Graph& graph : graphs_) {
    for (size_t i = 0; leaves.is_subset_of(graph.all) && i < graph.leaves.size(); ++i) {
      if (!covers(leaves, graph.leaves[i])) {
        return fmt::format(
            "the names are in different query blocks: some are only a part of {0}, which is "
            "planned on its own and can be joined only as a whole, by the name {0}",
            graph.names[i]);
      }
    }
  }
  if (leaves.count() == 1) {
    return "a join needs two relations or more";
  }
  return fmt::format(
      "the names are in different query blocks, or in no join of at most {} relations",
      RelationSet::kCapacity);
}

}  // namespace crosswind::hints
