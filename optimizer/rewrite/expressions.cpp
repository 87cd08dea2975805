#include "optimizer/rewrite/expressions.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>

#include "expression/evaluate.h"
#include "functions/scalar_function.h"
#include "plan/plan.h"

namespace crosswind::rewrite {
namespace {

constexpr size_t kMaxInlinedNodes = 64;

size_t size_of(const ExprPtr& expr) {
  size_t size = 1;
  for (const ExprPtr& child : expr->children) {
    size += size_of(child);
  }
  return size;
}

// Spares most expressions the range analysis.
bool has_checked_operation(const ExprPtr& expr) {
  return expr->kind == ExprKind::Cast || expr->kind == ExprKind::Arithmetic ||
         (expr->kind == ExprKind::Call && !expr->function->failure.empty()) ||
         std::ranges::any_of(expr->children, has_checked_operation);
}

}  // namespace

bool reads_any(const Expr& expr, const ColumnSet& columns) {
  return expr.kind == ExprKind::Column
             ? columns.contains(expr.column)
             : std::ranges::any_of(
                   expr.children, [&](const ExprPtr& child) { return reads_any(*child, columns); });
}

void remove_duplicates(ExprList& exprs) {
  if (exprs.size() > 1) {
    boost::unordered_flat_set<ExprPtr, ExprSet::hasher, ExprSet::key_equal> seen(exprs.size());
    std::erase_if(exprs, [&](const ExprPtr& expr) { return !seen.insert(expr).second; });
  }
}

std::optional<ColumnEquality> as_column_equality(const ExprPtr& predicate,
                                                 const ColumnSet& columns) {
  if (predicate->kind != ExprKind::Compare || predicate->comparison != Comparison::Equal ||
      !std::ranges::all_of(predicate->children, is_column)) {
    return std::nullopt;
  }
  const ColumnRef left = as_column(predicate->children[0]);
  const ColumnRef right = as_column(predicate->children[1]);
  if (columns.contains(left.id) == columns.contains(right.id)) {
    return std::nullopt;
  }
  return columns.contains(left.id) ? ColumnEquality{left, right} : ColumnEquality{right, left};
}

bool can_fail(const ExprPtr& expr) {
  return has_checked_operation(expr) && bounds_of(expr).may_fail;
}

bool can_fail(const Operator& op) {
  if (const auto* join = std::get_if<Join>(&op)) {
    return join->kind == JoinKind::Single ||
           (join->mark && join->mark->test && can_fail(join->mark->test));
  }
  // For further rows it might never end.
  if (std::holds_alternative<RecursiveUnion>(op) || std::holds_alternative<Repeat>(op)) {
    return true;
  }
  bool fails = false;
  const auto* window = std::get_if<Window>(&op);
  if (window != nullptr) {
    fails = std::ranges::any_of(window->outputs, [](const Window::Output& output) {
      return crosswind::can_fail(output.function);
    });
  }
  if (window != nullptr || std::holds_alternative<Map>(op) ||
      std::holds_alternative<Aggregate>(op)) {
    for_each_expression(op, [&](const ExprPtr& expr) { fails = fails || can_fail(expr); });
  }
  return fails;
}

ExprPtr inline_map(const ExprPtr& expr, const Map& map) {
  bool movable = true;
  bool grew = false;
  ExprPtr inlined = replace_columns(expr, [&](ColumnRef column) -> ExprPtr {
    const auto found = std::ranges::find(map.columns, column, &Map::Output::column);
    if (found == map.columns.end()) {
      return nullptr;
    }
    movable = movable && !can_fail(found->expression);
    grew |= !found->expression->children.empty();
    return found->expression;
  });
  return movable && (!grew || size_of(inlined) <= kMaxInlinedNodes) ? inlined : nullptr;
}

}  // namespace crosswind::rewrite
