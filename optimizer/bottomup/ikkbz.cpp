#include "optimizer/bottomup/ikkbz.h"

#include <algorithm>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/kruskal_min_spanning_tree.hpp>

namespace crosswind {
namespace {

struct Link {
  size_t relation = 0;
  double factor = 1;  // By which joining it multiplies the rows.
};
using Tree = std::vector<std::vector<Link>>;  // By relation.

// Relations that are joined one right after the other.
struct Run {
  double rank() const { return (factor - 1) / cost; }
  void append(const Run& next) {
    cost = std::min(cost + factor * next.cost, kMostRows);
    factor = std::min(factor * next.factor, kMostRows);
    relations.insert(relations.end(), next.relations.begin(), next.relations.end());
  }

  std::vector<size_t> relations;
  double factor = 1;
  double cost = 1;  // For each row that comes in.
};

Tree spanning_tree(const JoinGraph& graph, SetEstimator& estimates) {
  using Weighted =
      boost::adjacency_list<boost::vecS, boost::vecS, boost::undirectedS, boost::no_property,
                            boost::property<boost::edge_weight_t, double>>;
  Weighted weighted(graph.relations.size());
  const auto add = [&](const RelationSet& a, const RelationSet& b) {
    if (a.lowest() < b.lowest()) {
      const double selectivity = estimates.rows(a | b) / estimates.rows(a) / estimates.rows(b);
      boost::add_edge(a.lowest(), b.lowest(), selectivity, weighted);
    }
  };
  for (const size_t relation : graph.all()) {
    for (const size_t neighbour : graph.adjacent(relation)) {
      add(RelationSet::of(relation), RelationSet::of(neighbour));
    }
  }
  for (const auto& [near, far] : graph.hyperedges()) {
    add(near, far);
  }
  std::vector<Weighted::edge_descriptor> edges;
  boost::kruskal_minimum_spanning_tree(weighted, std::back_inserter(edges));
  Tree tree(graph.relations.size());
  for (const auto& edge : edges) {
    const double selectivity = boost::get(boost::edge_weight, weighted, edge);
    const size_t a = boost::source(edge, weighted);
    const size_t b = boost::target(edge, weighted);
    tree[a].push_back({b, selectivity * estimates.relation(b).rows});
    tree[b].push_back({a, selectivity * estimates.relation(a).rows});
  }
  return tree;
}

// The relations below one, by ascending rank.
std::vector<Run> runs_below(size_t relation, size_t parent, const Tree& tree) {
  std::vector<Run> runs;
  for (const auto& [child, factor] : tree[relation]) {
    if (child == parent) {
      continue;
    }
    std::vector<Run> below = runs_below(child, relation, tree);
    Run head{{child}, factor, factor};
    auto rest = below.begin();
    for (; rest != below.end() && rest->rank() < head.rank(); ++rest) {
      head.append(*rest);
    }
    runs.push_back(std::move(head));
    std::move(rest, below.end(), std::back_inserter(runs));
  }
  std::ranges::stable_sort(runs, {}, &Run::rank);
  return runs;
}

}  // namespace

std::vector<size_t> ikkbz_order(const JoinGraph& graph, SetEstimator& estimates) {
  const Tree tree = spanning_tree(graph, estimates);
  std::vector<Run> orders;
  for (const size_t first : graph.all()) {
    Run& order = orders.emplace_back(Run{{first}, estimates.relation(first).rows, 0});
    for (const Run& run : runs_below(first, first, tree)) {
      order.append(run);
    }
  }
  return std::ranges::min(orders, {}, &Run::cost).relations;
}

}  // namespace crosswind
