// A join filter must know every key that a row which it tests could meet. A worker's own part does
// if the build side is a full copy, or if the row reaches the join on the worker that read it. Rows
// of a copied table do not count as such: another join may make a filter from them, as from a copy.
#include <map>
#include <set>

#include "optimizer/distribute/distribute.h"
#include "optimizer/rewrite/editing.h"

namespace crosswind {
namespace {

class FilterMarker {
 public:
  NodePtr mark(const NodePtr& node, size_t exchanges_above) {
    if (const auto* scan = node->as<Scan>()) {
      for (const JoinFilterTarget& target : scan->join_filters) {
        if (node->spread == Spread::Copied || depths_[target.id] != exchanges_above) {
          far_.insert(target.id);
        }
      }
    }
    const auto* exchange = node->as<Exchange>();
    const bool moves = exchange != nullptr && exchange->kind != Exchange::Kind::Split;
    const auto below = [&](const NodePtr& input) {
      return mark(input, exchanges_above + (moves ? 1 : 0));
    };
    if (!node->as<PhysicalJoin>()) {
      return rewrite::map_inputs(node, below);
    }
    PhysicalJoin join = *node->as<PhysicalJoin>();
    for (const JoinFilterSource& source : join.join_filters) {
      depths_[source.id] = exchanges_above;
    }
    const NodePtr marked = rewrite::map_inputs(node, below);
    const bool has_all_keys =
        node->inputs[join.build == Side::Left ? 0 : 1]->spread == Spread::Copied;
    for (JoinFilterSource& source : join.join_filters) {
      source.merged = far_.contains(source.id) && !has_all_keys;
    }
    return rewrite::with_operator(marked, std::move(join));
  }

 private:
  std::map<JoinFilterId, size_t> depths_;  // The exchanges above its join.
  std::set<JoinFilterId> far_;
};

}  // namespace

void mark_merged_filters(Plan& plan) {
  rewrite::rewrite_roots(plan, [](const NodePtr& root) { return FilterMarker().mark(root, 0); });
  for (TransferPass& pass : plan.transfer) {
    for (JoinFilterSource& source : pass.join_filters) {
      source.merged = pass.scan->spread != Spread::Copied;
    }
  }
}

}  // namespace crosswind
