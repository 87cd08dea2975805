#include "optimizer/rewrite/shared_plans.h"

#include <algorithm>

#include "optimizer/rewrite/rewrites.h"

namespace crosswind::rewrite {
namespace {

// A depth-first search through the SharedScans.
class Readers {
 public:
  explicit Readers(const Plan& plan) : plan_(plan), counts_(plan.shared.size()) {}

  void visit(const Node& node) {
    if (const auto* scan = node.as<SharedScan>()) {
      read(scan->index);
      counts_[scan->index] += scan->pinned ? 1 : 0;
    }
    for (const NodePtr& input : node.inputs) {
      visit(*input);
    }
  }

  void read(size_t index) {
    if (counts_[index]++ == 0) {
      visit(*plan_.shared[index]);
      order_.push_back(index);
    }
  }

  // A pinned scan counts twice.
  size_t count(size_t index) const { return counts_[index]; }
  // The sub-plans reached, each after those that it reads.
  const std::vector<size_t>& order() const { return order_; }

 private:
  const Plan& plan_;
  std::vector<size_t> counts_;
  std::vector<size_t> order_;
};

}  // namespace

void rewrite_readers_first(Plan& plan, const Rule& rule) {
  Readers readers(plan);
  for (size_t i = 0; i < plan.shared.size(); ++i) {
    readers.read(i);
  }
  plan.root = rule(plan.root);
  std::for_each(readers.order().rbegin(), readers.order().rend(),
                [&](size_t i) { plan.shared[i] = rule(plan.shared[i]); });
}

void collect_readers(const NodePtr& node, std::vector<std::vector<SharedReader>>& readers) {
  const auto* filter = node->as<Filter>();
  if (const auto* scan = (filter != nullptr ? node->inputs[0] : node)->as<SharedScan>()) {
    readers[scan->index].push_back(
        {node, scan, filter != nullptr ? filter->predicates : ExprList()});
    return;
  }
  for (const NodePtr& input : node->inputs) {
    collect_readers(input, readers);
  }
}

NodePtr read_directly(const SharedScan& scan, const Renamed& sub_plan) {
  std::vector<Map::Output> aliases;
  for (const auto& [column, source] : scan.columns) {
    aliases.push_back({column, make_column({sub_plan.columns(source), column.type})});
  }
  return make_map(sub_plan.node, std::move(aliases));
}

NeededColumns::NeededColumns(const Plan& plan) {
  for (const ResultColumn& result : plan.result) {
    columns_.insert(result.column.id);
  }
}

void NeededColumns::note_reads(const Node& node) {
  columns_ |= columns_read(node.op);
  if (const auto* scan = node.as<SharedScan>()) {
    for (const SharedScan::Output& output : scan->columns) {
      columns_.insert(output.source);
    }
  }
}

// A sub-plan with one reader takes that reader's place unless it is pinned, and one with none is
// dropped.
void inline_shared_plans(Context& context) {
  Plan& plan = context.plan;
  if (plan.shared.empty()) {
    return;
  }
  Readers readers(plan);
  readers.visit(*plan.root);
  std::vector<NodePtr> kept;
  std::vector<size_t> new_index(plan.shared.size());
  const auto redirect = [&](const NodePtr& node) {
    const auto* scan = node->as<SharedScan>();
    if (scan == nullptr) {
      return node;
    }
    if (readers.count(scan->index) > 1) {
      SharedScan moved = *scan;
      moved.index = new_index[scan->index];
      return moved.index == scan->index ? node : make_node(std::move(moved));
    }
    return read_directly(*scan, {plan.shared[scan->index]});
  };
  for (const size_t i : readers.order()) {
    plan.shared[i] = rewrite_bottom_up(plan.shared[i], redirect);
    if (readers.count(i) > 1) {
      new_index[i] = kept.size();
      kept.push_back(plan.shared[i]);
    }
  }
  plan.root = rewrite_bottom_up(plan.root, redirect);
  plan.shared = std::move(kept);
}

}  // namespace crosswind::rewrite
