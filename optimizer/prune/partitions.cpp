#include <algorithm>

#include "optimizer/prune/prune.h"
#include "optimizer/rewrite/editing.h"
#include "plan/pruning.h"

namespace crosswind {
namespace {

NodePtr pruned_scan(const NodePtr& node, std::optional<uint64_t> limit, QueryContext& context) {
  const Scan& scan = *node->as<Scan>();
  if (!scan.join_filters.empty() || scan.survivors) {
    limit.reset();  // Even a fully matching partition may give no row.
  }
  if (!limit &&
      (scan.pruning ? scan.pruning->predicates == scan.predicates : scan.predicates.empty())) {
    return node;
  }
  ScanPruning pruning{scan.predicates, {}, limit, plugin_pruning_rules(context.settings())};
  if (prunes_when_planning(context.settings())) {
    pruning.verdicts = judge_partitions(scan, limit, context);
  }
  const auto is_open = [](Verdict verdict) { return verdict == Verdict::Tested; };
  if (!limit && !scan.pruning && std::ranges::all_of(pruning.verdicts, is_open)) {
    return node;  // What the estimator knows of it stays cached.
  }
  Scan pruned = scan;
  pruned.pruning = std::make_shared<const ScanPruning>(std::move(pruning));
  return rewrite::with_operator(node, std::move(pruned));
}

// With a `limit`, any so many of the node's rows will do.
NodePtr with_limits(const NodePtr& node, std::optional<uint64_t> limit, QueryContext& context) {
  if (node->as<Scan>()) {
    return pruned_scan(node, limit, context);
  }
  if (const auto* cut = node->as<Limit>();
      cut != nullptr && cut->count && *cut->count <= UINT64_MAX - cut->offset) {
    limit = *cut->count + cut->offset;
  } else if (!node->as<Map>() && !node->as<Fetch>() && !node->as<UnionAll>()) {
    limit.reset();
  }
  return rewrite::map_inputs(
      node, [&](const NodePtr& input) { return with_limits(input, limit, context); });
}

}  // namespace

void prune_partitions(Plan& plan, QueryContext& context) {
  if (prunes_when_planning(context.settings())) {
    rewrite::rewrite_bottom_up(plan, [&](const NodePtr& node) {
      return node->as<Scan>() ? pruned_scan(node, {}, context) : node;
    });
  }
}

void settle_partitions(Plan& plan, QueryContext& context) {
  const auto settle = [&](const NodePtr& root) { return with_limits(root, {}, context); };
  rewrite::rewrite_roots(plan, settle);
  for (TransferPass& pass : plan.transfer) {
    pass.scan = settle(pass.scan);
  }
}

}  // namespace crosswind
