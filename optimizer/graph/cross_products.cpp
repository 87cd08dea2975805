#include "optimizer/graph/cross_products.h"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <functional>

namespace crosswind {
namespace {

// The connected components of a hypergraph. An edge counts only once each of its sides is within
// one component, since no plan can use it before.
class Components {
 public:
  explicit Components(const JoinGraph& graph) : graph_(graph), sets_(graph.relations.size()) {
    for (const size_t relation : graph.all()) {
      for (const size_t neighbour : graph.adjacent(relation)) {
        sets_.union_set(relation, neighbour);
      }
    }
    follow_hyperedges();
  }

  bool together(const RelationSet& set) {
    const size_t component = sets_.find_set(set.lowest());
    for (const size_t relation : set) {
      if (sets_.find_set(relation) != component) {
        return false;
      }
    }
    return true;
  }

  void merge(const RelationSet& a, const RelationSet& b) {
    sets_.union_set(a.lowest(), b.lowest());
    follow_hyperedges();
  }

 private:
  void follow_hyperedges() {
    for (bool merged = true; merged;) {
      merged = false;
      for (const auto& [left, right] : graph_.hyperedges()) {
        if (together(left) && together(right) && !together(left | right)) {
          sets_.union_set(left.lowest(), right.lowest());
          merged = true;
        }
      }
    }
  }

  const JoinGraph& graph_;
  boost::disjoint_sets_with_storage<> sets_;
};

// Links those of the scope's inputs that are among `wanted` into a chain, which is quick to search.
void link(const Scope& scope, const RelationSet& wanted, JoinGraph& graph, Components& components) {
  RelationSet previous;
  for (const RelationSet& input : scope) {
    if (!input.intersects(wanted)) {
      continue;
    }
    if (previous.empty()) {
      previous = input;
    } else if (!components.together(previous | input)) {
      graph.add_edge(previous, input);
      components.merge(previous, input);
      previous = input;
    }
  }
}

}  // namespace

void add_cross_products(JoinGraph& graph) {
  Components components(graph);
  const std::vector<Edge> hyperedges = graph.hyperedges();
  for (Scope& scope : graph.scopes) {
    std::ranges::sort(scope, {}, [&](const RelationSet& input) {
      return graph.relations[input.lowest()].node->estimate.rows;
    });
    // For a.x + b.x = c.x, the product of a and b is the one that makes the rest a hash join.
    for (const Edge& edge : hyperedges) {
      link(scope, edge.left, graph, components);
    }
    link(scope, graph.all(), graph, components);
  }
}

void allow_cross_product(JoinGraph& graph, const RelationSet& a, const RelationSet& b) {
  for (const Scope& scope : graph.scopes) {
    const auto in_a = std::ranges::find_if(scope, std::bind_front(&RelationSet::contains_all, a));
    const auto in_b = std::ranges::find_if(scope, std::bind_front(&RelationSet::contains_all, b));
    if (in_a != scope.end() && in_b != scope.end() && !graph.pair(a, b)) {
      graph.add_edge(*in_a, *in_b);
    }
  }
}

}  // namespace crosswind
