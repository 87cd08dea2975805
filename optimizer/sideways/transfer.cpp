// Robust predicate transfer, after Zhao et al., "Debunking the Myth of Join Ordering" (2025).
//
// Scans are linked where they are joined, the more strongly the more keys they share. A maximum
// spanning tree of those links is rooted at the largest table. Filters pass from the leaves to the
// root, and then back:
//
//   nation -> customer -> orders -> lineitem -> orders -> customer -> nation
//
// If the query is acyclic the tree is a join tree, and with exact filters this is Yannakakis's
// algorithm: each row that is left takes part in the result, whatever the join order. In a cyclic
// query the links outside the tree go unused. Across an outer or anti join, filters pass one way.
#include <algorithm>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/prim_minimum_spanning_tree.hpp>
#include <cmath>
#include <map>
#include <numeric>

#include "optimizer/sideways/strategies.h"

namespace crosswind::sip {
namespace {

using Graph =
    boost::adjacency_list<boost::vecS, boost::vecS, boost::undirectedS, boost::no_property,
                          boost::property<boost::edge_weight_t, double>>;

class TransferTree {
 public:
  explicit TransferTree(Placement& placement) : placement_(placement) {
    for (const NodePtr& join : placement.joins()) {
      for (Transfer& transfer : Placement::transfers_across(join)) {
        const size_t source = vertex_of(transfer.source);
        const size_t target = vertex_of(transfer.target);
        transfers_.emplace(std::pair(source, target), std::move(transfer));
      }
    }
    span();
  }

  // From the leaves below the scan up to it.
  void pass_forward(size_t scan) const {
    for (const size_t child : children_[scan]) {
      pass_forward(child);
      add(child, scan);
    }
  }

  void pass_backward(size_t scan) const {
    for (const size_t child : children_[scan]) {
      add(scan, child);
    }
    for (const size_t child : children_[scan]) {
      pass_backward(child);
    }
  }

  const std::vector<size_t>& roots() const { return roots_; }

 private:
  size_t vertex_of(const NodePtr& scan) {
    const size_t vertex = std::ranges::find(scans_, scan) - scans_.begin();
    scans_.resize(std::max(scans_.size(), vertex + 1), scan);
    return vertex;
  }

  double rows_of(size_t scan) const { return scans_[scan]->estimate.rows; }

  // Prim's algorithm finds a minimum, so a link weighs less for each key. Between equals it prefers
  // small tables, which then filter each other before they reach a large one.
  Graph links() const {
    Graph graph(scans_.size());
    for (const auto& [ends, transfer] : transfers_) {
      const double rows = std::log2(rows_of(ends.first) * rows_of(ends.second) + 1);
      boost::add_edge(ends.first, ends.second,
                      1 / static_cast<double>(transfer.source_columns.size()) + rows * 1e-9, graph);
    }
    return graph;
  }

  void span() {
    const Graph graph = links();
    std::vector<size_t> largest_first(scans_.size());
    std::iota(largest_first.begin(), largest_first.end(), 0);
    std::ranges::stable_sort(largest_first, std::greater(),
                             [&](size_t scan) { return rows_of(scan); });
    children_.resize(scans_.size());
    std::vector<bool> spanned(scans_.size());
    std::vector<size_t> parents(scans_.size());
    for (const size_t root : largest_first) {
      if (spanned[root]) {
        continue;
      }
      roots_.push_back(root);
      boost::prim_minimum_spanning_tree(graph, parents.data(), boost::root_vertex(root));
      for (size_t scan = 0; scan < scans_.size(); ++scan) {
        if (parents[scan] != scan) {
          spanned[scan] = true;
          children_[parents[scan]].push_back(scan);
        }
      }
    }
  }

  void add(size_t source, size_t target) const {
    if (const auto legal = transfers_.find({source, target}); legal != transfers_.end()) {
      placement_.add_transfer(legal->second);
    }
  }

  Placement& placement_;
  std::vector<NodePtr> scans_;
  std::map<std::pair<size_t, size_t>, Transfer> transfers_;  // By source and target.
  std::vector<std::vector<size_t>> children_;
  std::vector<size_t> roots_;
};

}  // namespace

void transfer(Placement& placement) {
  const TransferTree tree(placement);
  for (const size_t root : tree.roots()) {
    tree.pass_forward(root);
    tree.pass_backward(root);
  }
}

}  // namespace crosswind::sip
