#include "engine/strategies.h"

#include "engine/plugin_functions.h"
#include "exec/steps/filter_kinds.h"
#include "optimizer/estimate/method.h"
#include "optimizer/rewrite/rewrite_order.h"
#include "optimizer/search.h"
#include "optimizer/sideways/join_filters.h"
#include "optimizer/topdown/rules.h"
#include "plan/pruning.h"
#include "plan/pushdown_setting.h"

namespace crosswind {
namespace {

std::vector<std::vector<Value>> list_strategies(const Settings& settings,
                                                const PluginOrigins& origins) {
  std::vector<std::vector<Value>> rows;
  const auto list = [&](const char* kind, const auto& table) {
    for (const auto* strategy : table.all(settings)) {
      const std::string& name = strategy->name;
      const bool active = table.kind == Setting::Kind::Choice ? settings.text(table) == name
                                                              : !settings.lists(table, name);
      rows.push_back(
          {Value::text(kind), Value::text(name), Value::text(table.name), Value::boolean(active),
           Value::text(strategy->description),
           Value::text(strategy->is_plugin() ? origins.at({&table, name}) : "built in")});
    }
  };
  list("planner", kPlanner);
  list("estimator", kEstimator);
  list("cost model", kCostModel);
  list("rewrite", rewrite::kDisabledRewrites);
  list("rule", kDisabledRules);
  list("sip", kSip);
  list("pushdown", kPushdown);
  list("filter", kDisabledFilters);
  list("pruning", kDisabledPruning);
  list_plugin_functions(settings, origins, rows);
  return rows;
}

}  // namespace

sql::SystemTable strategies_table(const Settings& settings, const PluginOrigins& origins) {
  sql::SystemTable table{std::string(kSystemSchema), "strategies"};
  table.columns = {{"kind", kVarchar},   {"name", kVarchar},        {"setting", kVarchar},
                   {"active", kBoolean}, {"description", kVarchar}, {"origin", kVarchar}};
  table.rows = [&settings, &origins](const std::string& /*database*/) {
    return list_strategies(settings, origins);
  };
  return table;
}

}  // namespace crosswind
