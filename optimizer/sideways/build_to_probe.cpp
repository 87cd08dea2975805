// Filters from a join's build side to the scans below its probe side. The fixed strategies place
// every one that is legal. Lookahead is that of Zhu et al., "Looking Ahead Makes Query Plans
// Robust" (2017): a fact table's scan gets the filters of all its dimensions, and learns their best
// order.
#include <algorithm>

#include "optimizer/sideways/join_filters.h"
#include "optimizer/sideways/strategies.h"
#include "plan/pruning.h"

namespace crosswind::sip {
namespace {

using Use = JoinFilterTarget::Use;

// Hashing a row's keys costs about as much as to probe with them, so it must drop most rows.
constexpr double kMostPassingHashed = 0.3;
// Rough nanoseconds of one thread, for each row.
constexpr double kTestEncoded = 0.5;
constexpr double kTestHashed = 4;
constexpr double kProbeRow = 2;

struct Policy {
  Use use = Use::Fixed;
  bool bounds_only = false;
  bool by_cost = false;
};

// Whether the scan can test it before it decodes any value.
bool tests_encoded_data(const Scan& scan, const std::vector<ColumnRef>& columns) {
  const size_t index = index_in_table(scan, columns[0].id);
  return columns.size() == 1 &&
         (columns[0].type.stored_as_integer() || scan.table->version->dictionary(index) != nullptr);
}

// An estimate may be wrong, and a filter that proves useless pauses. Its bounds still drop NULLs.
bool is_cheap_to_try(const NodePtr& join, const ScanKeys& target, Estimator& estimator) {
  constexpr double kLeastRowsPerKey = 20;
  const NodePtr& build = join->inputs[input_of(join->as<PhysicalJoin>()->build)];
  return !target.steady && estimator.rows(build) * kLeastRowsPerKey <= estimator.rows(target.scan);
}

// Works from the root down, so that a join knows which filters from above will shrink its build.
class BuildToProbe {
 public:
  BuildToProbe(Placement& placement, Policy policy) : placement_(placement), policy_(policy) {
    for (const NodePtr& node : placement.joins()) {
      const PhysicalJoin& join = *node->as<PhysicalJoin>();
      const Side probe = other(join.build);
      if (drops_unmatched_rows(join.kind, probe) && !placement.builds_in_each_round(node)) {
        const double built_share = passing_below(node->inputs[input_of(join.build)]);
        for (const ScanKeys& target :
             filter_targets(node->inputs[input_of(probe)], filterable_keys(join, probe))) {
          add_filters(node, built_share, target);
        }
      }
    }
  }

 private:
  void add_filters(const NodePtr& node, double built_share, const ScanKeys& target) {
    const PhysicalJoin& join = *node->as<PhysicalJoin>();
    const ExprList build_keys = filterable_keys(join, join.build);
    double left_by_single_keys = 1;
    for (const std::vector<size_t>& positions : filter_key_sets(target.keys.size())) {
      JoinFilterSource source{.bounds_only = policy_.bounds_only};
      JoinFilterTarget filter{.use = target.steady ? std::min(policy_.use, Use::Reordered)
                                                   : policy_.use};
      ExprList keys;
      std::vector<ColumnRef> columns;
      for (const size_t position : positions) {
        source.keys.push_back(target.keys[position]);
        keys.push_back(build_keys[target.keys[position]]);
        columns.push_back(target.columns[position]);
        filter.columns.push_back(columns.back().id);
      }
      double passing = placement_.passing(node->inputs[input_of(join.build)], built_share, keys,
                                          target.scan, columns);
      passing /= positions.size() > 1 ? left_by_single_keys : 1;
      if (policy_.by_cost ? pays(node, built_share, target, columns, passing)
                          : positions.size() == 1 || !policy_.bounds_only) {
        left_by_single_keys *= std::min(passing, 1.0);
        placement_.add_join_filter(node, std::move(source), target.scan,
                                   {std::move(filter), passing});
      }
    }
  }

  // Before an exchange a filter also spares the network, but may have to be merged.
  bool pays(const NodePtr& node, double built_share, const ScanKeys& target,
            const std::vector<ColumnRef>& columns, double passing) {
    const Side built = node->as<PhysicalJoin>()->build;
    const bool is_encoded = tests_encoded_data(*target.scan->as<Scan>(), columns);
    const bool pays_in_one_process =
        is_encoded
            ? passing <= kMostPassing || is_cheap_to_try(node, target, placement_.estimator())
            : passing <= kMostPassingHashed &&
                  rewrite::below_maps(node->inputs[input_of(other(built))]) != target.scan;
    const double moving = placement_.moving_cost(target.scan, node);
    if (moving == 0) {
      return pays_in_one_process;
    }
    const NodePtr& build = node->inputs[input_of(built)];
    const double merging = placement_.is_on_all_workers(build)
                               ? 0
                               : placement_.merging_cost(build->estimate.rows * built_share);
    const double rows = target.scan->estimate.rows;
    if (pays_in_one_process) {
      return (1 - std::min(passing, kMostPassing)) * (moving + rows * kProbeRow) > merging;
    }
    return passing <= kMostPassing &&
           (1 - passing) * moving > merging + rows * (is_encoded ? kTestEncoded : kTestHashed);
  }

  // The share of the sub-plan's rows that the filters placed so far leave.
  double passing_below(const NodePtr& node) const {
    double passing = 1;
    if (node->as<Scan>()) {
      for (const Placement::Target& target : placement_.targets_in(node)) {
        passing = std::min(passing, target.passing);
      }
    }
    for (const NodePtr& input : node->inputs) {
      passing = std::min(passing, passing_below(input));
    }
    return passing;
  }

  Placement& placement_;
  Policy policy_;
};

}  // namespace

void minmax(Placement& placement) { BuildToProbe(placement, {.bounds_only = true}); }
void bloom(Placement& placement) { BuildToProbe(placement, {}); }
void lookahead(Placement& placement) { BuildToProbe(placement, {Use::ReorderedAndPaused}); }

void lookahead_by_cost(Placement& placement) {
  BuildToProbe(placement, {.use = Use::ReorderedAndPaused, .by_cost = true});
}

}  // namespace crosswind::sip
