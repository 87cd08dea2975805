#include "engine/plugins_and_workers.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "exec/steps/filter_kinds.h"
#include "functions/plugin_function.h"
#include "plan/pruning.h"

namespace crosswind {
namespace {

using Names = std::set<std::string_view>;

void add_functions(const ExprPtr& expr, Names& names) {
  if (const PluginFunction* plugin = PluginFunction::of(expr->function)) {
    names.insert(plugin->name);
  }
  std::ranges::for_each(expr->children, [&](const ExprPtr& child) { add_functions(child, names); });
}

void add_functions(const NodePtr& node, Names& names) {
  for_each_expression(node->op, [&](const ExprPtr& expr) { add_functions(expr, names); });
  std::ranges::for_each(node->inputs, [&](const NodePtr& input) { add_functions(input, names); });
}

}  // namespace

void keep_plugins_from_workers(Plan& plan, const Settings& settings,
                               std::vector<std::string>& fallbacks) {
  if (plan.workers == 0) {
    return;
  }
  Names functions;
  add_functions(plan.root, functions);
  std::ranges::for_each(plan.shared, [&](const NodePtr& root) { add_functions(root, functions); });
  if (!functions.empty()) {
    plan.workers = 0;
    fallbacks.push_back(
        fmt::format("workers have no plug-ins, so a query that calls {} runs in this process",
                    fmt::join(functions, " and ")));
    return;
  }
  const auto leave_out = [&](const auto& table) {
    for (const auto* strategy : table.enabled(settings)) {
      if (strategy->is_plugin()) {
        fallbacks.push_back("workers have no plug-ins, so they do without " + strategy->culprit);
      }
    }
  };
  leave_out(kDisabledFilters);
  if (prunes_when_running(settings) && !prunes_when_planning(settings)) {
    leave_out(kDisabledPruning);
  }
}

}  // namespace crosswind
