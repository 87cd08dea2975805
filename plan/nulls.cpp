#include "plan/nulls.h"

#include <algorithm>

#include "functions/plugin_function.h"

namespace crosswind {
namespace {

// Whether the predicate cannot have the given truth value when all of the columns are NULL.
bool never_gives(bool truth, const ExprPtr& predicate, const ColumnSet& columns) {
  const ExprList& children = predicate->children;
  const auto child_never = [&](const ExprPtr& child) { return never_gives(truth, child, columns); };
  switch (predicate->kind) {
    case ExprKind::Constant:
      return predicate->constant != Value::boolean(truth);
    case ExprKind::Not:
      return never_gives(!truth, children[0], columns);
    case ExprKind::IsNull:
      return !truth && propagates_nulls(children[0], columns);
    case ExprKind::And:
    case ExprKind::Or:
      return truth == (predicate->kind == ExprKind::And)
                 ? std::ranges::any_of(children, child_never)
                 : std::ranges::all_of(children, child_never);
    default:
      return propagates_nulls(predicate, columns);
  }
}

// Whether the test holds for every THEN and for the ELSE.
template <class Test>
bool all_results(const Expr& case_expr, Test test) {
  for (size_t i = 1; i < case_expr.children.size(); i += 2) {
    if (!test(case_expr.children[i])) {
      return false;
    }
  }
  return test(case_expr.children.back());
}

}  // namespace

bool propagates_nulls(const ExprPtr& expr, const ColumnSet& columns) {
  const auto is_null = [&](const ExprPtr& child) { return propagates_nulls(child, columns); };
  switch (expr->kind) {
    case ExprKind::Column:
      return columns.contains(expr->column);
    case ExprKind::Constant:
      return expr->constant.is_null();
    case ExprKind::Compare:
      return expr->comparison != Comparison::NotDistinct &&
             std::ranges::any_of(expr->children, is_null);
    case ExprKind::Cast:
    case ExprKind::Arithmetic:
    case ExprKind::Not:
    case ExprKind::Call:
      return std::ranges::any_of(expr->children, is_null);
    case ExprKind::And:
    case ExprKind::Or:
    case ExprKind::Coalesce:
      return std::ranges::all_of(expr->children, is_null);
    case ExprKind::In:
      return is_null(expr->children[0]);
    case ExprKind::Case:
      return all_results(*expr, is_null);
    case ExprKind::IsNull:
      return false;
  }
  return false;
}

bool rejects_nulls(const ExprPtr& predicate, const ColumnSet& columns) {
  return never_gives(true, predicate, columns);
}

bool rejects_nulls(const ExprList& predicates, const ColumnSet& columns) {
  return std::ranges::any_of(
      predicates, [&](const ExprPtr& predicate) { return rejects_nulls(predicate, columns); });
}

bool never_null(const ExprPtr& expr, const ColumnSet& not_null) {
  const auto has_value = [&](const ExprPtr& child) { return never_null(child, not_null); };
  switch (expr->kind) {
    case ExprKind::Column:
      return not_null.contains(expr->column);
    case ExprKind::Constant:
      return !expr->constant.is_null();
    case ExprKind::IsNull:
      return true;
    case ExprKind::Coalesce:
      return std::ranges::any_of(expr->children, has_value);
    case ExprKind::Case:
      return all_results(*expr, has_value);
    case ExprKind::Compare:
      return expr->comparison == Comparison::NotDistinct ||
             std::ranges::all_of(expr->children, has_value);
    default:
      const PluginFunction* plugin = PluginFunction::of(expr->function);
      return (plugin == nullptr || !plugin->may_give_null()) &&
             std::ranges::all_of(expr->children, has_value);
  }
}

}  // namespace crosswind
