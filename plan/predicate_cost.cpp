#include "plan/predicate_cost.h"

#include <algorithm>

#include "functions/plugin_function.h"

namespace crosswind {

double static_cost(const ExprPtr& expr) {
  constexpr double kOperation = 0.3;
  constexpr double kCall = 4;
  constexpr double kTextFactor = 6;
  if (expr->children.empty()) {
    return 0;
  }
  const bool has_text = expr->type == kVarchar || expr->children[0]->type == kVarchar;
  double cost = (expr->kind == ExprKind::Call ? kCall : kOperation) * (has_text ? kTextFactor : 1);
  if (const PluginFunction* plugin = PluginFunction::of(expr->function)) {
    cost = plugin->cost();
  }
  for (const ExprPtr& child : expr->children) {
    cost += static_cost(child);
  }
  return cost;
}

bool calls_function(const ExprPtr& expr) {
  return expr->kind == ExprKind::Call || std::ranges::any_of(expr->children, calls_function);
}

}  // namespace crosswind
