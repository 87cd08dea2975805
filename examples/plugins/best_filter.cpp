// A SIP strategy: of all the join filters that a scan could have, it gets only the most selective.
#include <algorithm>
#include <vector>

#include "engine/plugin.h"
#include "optimizer/sideways/join_filters.h"
#include "optimizer/sideways/placement.h"

namespace {

using namespace crosswind;

struct Candidate {
  NodePtr scan;
  NodePtr join;
  size_t key = 0;  // Among the join's.
  ColumnRef column;
  double passing = 1;  // The estimated share of the scan's rows.
};

std::vector<Candidate> legal_filters(Placement& placement) {
  std::vector<Candidate> candidates;
  for (const NodePtr& node : placement.joins()) {
    const PhysicalJoin& join = *node->as<PhysicalJoin>();
    const Side probe = other(join.build);
    if (!drops_unmatched_rows(join.kind, probe) || placement.builds_in_each_round(node)) {
      continue;
    }
    const NodePtr& build = node->inputs[input_of(join.build)];
    const ExprList build_keys = filterable_keys(join, join.build);
    const ExprList probe_keys = filterable_keys(join, probe);
    for (const ScanKeys& target : filter_targets(node->inputs[input_of(probe)], probe_keys)) {
      const size_t key = target.keys[0];
      const ColumnRef column = target.columns[0];
      const double passing = placement.passing(build, 1, {build_keys[key]}, target.scan, {column});
      candidates.push_back({target.scan, node, key, column, passing});
    }
  }
  return candidates;
}

void place_best_filters(Placement& placement) {
  std::vector<Candidate> candidates = legal_filters(placement);
  std::ranges::stable_sort(candidates, {}, &Candidate::passing);
  for (const auto& [scan, join, key, column, passing] : candidates) {
    if (passing < 0.5 && placement.targets_in(scan).empty()) {
      placement.add_join_filter(join, {.keys = {key}}, scan, {{.columns = {column.id}}, passing});
    }
  }
}

}  // namespace

CROSSWIND_PLUGIN(registry) {
  registry.add(kSip, "best_filter", "each scan's most selective filter", place_best_filters);
}
