#include "optimizer/sideways/join_filters.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "optimizer/estimate/key_selectivity.h"
#include "optimizer/sideways/legality.h"
#include "plan/round_reads.h"

namespace crosswind {

const Setting kSip = Setting::choice(
    "sip", {"bloom", "off"},
    "Sideways information passing. With bloom, the keys of a join's build side filter the scans "
    "below its probe side, by an exact bitmap or a Bloom filter.");

namespace {

// Works from the root down, so that a join knows which filters from above will shrink its build.
class Placement {
 public:
  Placement(const Plan& plan, Estimator& estimator) : round_reads_(plan), estimator_(estimator) {}

  NodePtr place(const NodePtr& node) {
    Node placed = *node;
    if (auto* join = std::get_if<HashJoin>(&placed.op)) {
      add_filters(*join, node->inputs);
    } else if (auto* scan = std::get_if<Scan>(&placed.op); targets_.contains(node.get())) {
      for (const auto& [passing, target] : targets_.at(node.get())) {
        scan->join_filters.push_back(target);
      }
    }
    for (NodePtr& input : placed.inputs) {
      input = place(input);
    }
    return std::make_shared<const Node>(std::move(placed));
  }

 private:
  void add_filters(HashJoin& join, const std::vector<NodePtr>& inputs) {
    if (!drops_unmatched_probe_rows(join.kind, join.build)) {
      return;
    }
    const bool builds_left = join.build == Side::Left;
    const NodePtr& build = inputs[builds_left ? 0 : 1];
    const NodePtr& probe = inputs[builds_left ? 1 : 0];
    // Such a filter holds for one round, and could restrict a table that is built for all.
    if (!round_reads_.of(*build).empty()) {
      return;
    }
    for (size_t i = 0; i < join.keys.size(); ++i) {
      const auto& [left, right, nulls] = join.keys[i];
      if (nulls == NullMatch::Never &&
          add_targets(build_keys(build, builds_left ? left : right),
                      filterable_columns(probe, builds_left ? right : left))) {
        join.join_filters.push_back({next_id_++, i});
      }
    }
  }

  ColumnEstimate build_keys(const NodePtr& build, const ExprPtr& key) {
    const RelationEstimate& rows = estimator_.estimate(build);
    RelationEstimate keys{rows.rows, {rows.values_of(key)}};
    keys.thin(passing_below(*build));
    return keys.columns[0];
  }

  // False if the filter is worth having in none of them.
  bool add_targets(const ColumnEstimate& keys, const std::vector<FilterableColumn>& candidates) {
    bool used = false;
    for (const auto& [scan, column, steady] : candidates) {
      const ColumnEstimate& values = *estimator_.estimate(scan).find(column.id);
      const double passing = keys.distinct * equality_selectivity(keys, values);
      if (passing <= kMostPassing) {
        targets_[scan.get()].emplace(passing, JoinFilterTarget{next_id_, column.id, steady});
        used = true;
      }
    }
    return used;
  }

  // The share of the sub-plan's rows that the filters placed so far leave.
  double passing_below(const Node& node) const {
    const auto scan = targets_.find(&node);
    double passing = scan == targets_.end() ? 1 : scan->second.begin()->first;
    for (const NodePtr& input : node.inputs) {
      passing = std::min(passing, passing_below(*input));
    }
    return passing;
  }

  RoundReads round_reads_;
  Estimator& estimator_;
  // For each scan, by the share of its rows that they are expected to pass.
  std::unordered_map<const Node*, std::multimap<double, JoinFilterTarget>> targets_;
  JoinFilterId next_id_ = 0;
};

}  // namespace

void place_join_filters(Plan& plan, Estimator& estimator, const Settings& settings) {
  if (settings.text(kSip) == "off") {
    return;
  }
  // Placement knows scans by their addresses, so the old nodes must live until it is done.
  Placement placement(plan, estimator);
  NodePtr root = placement.place(plan.root);
  std::vector<NodePtr> shared;
  for (const NodePtr& sub_plan : plan.shared) {
    shared.push_back(placement.place(sub_plan));
  }
  plan.root = std::move(root);
  plan.shared = std::move(shared);
}

}  // namespace crosswind
