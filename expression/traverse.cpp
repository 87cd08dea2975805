// Walking, comparing and printing expressions.
#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "expression/expression.h"
#include "functions/scalar_function.h"

namespace crosswind {
namespace {

// How tightly the operator binds, for deciding on parentheses.
int precedence(const Expr& expr) {
  switch (expr.kind) {
    case ExprKind::Or:
      return 1;
    case ExprKind::And:
      return 2;
    case ExprKind::Not:
      return 3;
    case ExprKind::Compare:
    case ExprKind::IsNull:
    case ExprKind::In:
      return 4;
    case ExprKind::Arithmetic:
      return expr.arithmetic <= Arithmetic::Subtract ? 5 : 6;
    default:
      return INT32_MAX;
  }
}

std::string case_text(const std::vector<std::string>& parts) {
  std::string text = "CASE";
  for (size_t i = 0; i + 1 < parts.size(); i += 2) {
    text += fmt::format(" WHEN {} THEN {}", parts[i], parts[i + 1]);
  }
  return fmt::format("{} ELSE {} END", text, parts.back());
}

}  // namespace

Comparison mirrored(Comparison comparison) {
  switch (comparison) {
    case Comparison::Less:
      return Comparison::Greater;
    case Comparison::LessEqual:
      return Comparison::GreaterEqual;
    case Comparison::Greater:
      return Comparison::Less;
    case Comparison::GreaterEqual:
      return Comparison::LessEqual;
    default:
      return comparison;
  }
}

bool same(const ExprPtr& a, const ExprPtr& b) {
  return a == b ||
         (a->hash == b->hash && a->kind == b->kind && a->type == b->type &&
          a->column == b->column && a->constant == b->constant && a->comparison == b->comparison &&
          a->arithmetic == b->arithmetic && a->function == b->function &&
          std::ranges::equal(a->children, b->children, same));
}

ExprPtr replace_columns(const ExprPtr& expr, const std::function<ExprPtr(ColumnRef)>& replacement) {
  if (expr->kind == ExprKind::Column) {
    ExprPtr replaced = replacement({expr->column, expr->type});
    return replaced ? replaced : expr;
  }
  ExprList children;
  children.reserve(expr->children.size());
  for (const ExprPtr& child : expr->children) {
    children.push_back(replace_columns(child, replacement));
  }
  return with_children(expr, std::move(children));
}

void for_each_column(const ExprPtr& expr, const std::function<void(ColumnRef)>& visit) {
  if (expr->kind == ExprKind::Column) {
    visit({expr->column, expr->type});
  }
  for (const ExprPtr& child : expr->children) {
    for_each_column(child, visit);
  }
}

ExprList conjuncts_of(const ExprPtr& expr) {
  if (expr->kind == ExprKind::And) {
    return expr->children;
  }
  return expr->constant == Value::boolean(true) ? ExprList{} : ExprList{expr};
}

std::string to_string(const ExprPtr& expr, const std::function<std::string(ColumnId)>& name_of) {
  constexpr const char* kComparisons[] = {"=", "<>", "<", "<=", ">", ">=", "IS NOT DISTINCT FROM"};
  const int own = precedence(*expr);
  std::vector<std::string> parts;
  for (const ExprPtr& child : expr->children) {
    const bool associates = parts.empty() && expr->kind == ExprKind::Arithmetic;
    const bool bare = own == INT32_MAX || precedence(*child) > own - (associates ? 1 : 0);
    parts.push_back(bare ? to_string(child, name_of) : "(" + to_string(child, name_of) + ")");
  }
  switch (expr->kind) {
    case ExprKind::Column:
      return name_of(expr->column);
    case ExprKind::Constant:
      return expr->constant.to_sql();
    case ExprKind::Cast:
      return fmt::format("CAST({} AS {})", parts[0], expr->type.to_string());
    case ExprKind::Compare:
      return fmt::format("{} {} {}", parts[0], kComparisons[static_cast<int>(expr->comparison)],
                         parts[1]);
    case ExprKind::Arithmetic:
      return fmt::format("{} {} {}", parts[0], "+-*/%"[static_cast<int>(expr->arithmetic)],
                         parts[1]);
    case ExprKind::And:
      return fmt::format("{}", fmt::join(parts, " AND "));
    case ExprKind::Or:
      return fmt::format("{}", fmt::join(parts, " OR "));
    case ExprKind::Not:
      return "NOT " + parts[0];
    case ExprKind::IsNull:
      return parts[0] + " IS NULL";
    case ExprKind::Case:
      return case_text(parts);
    case ExprKind::Coalesce:
      return fmt::format("COALESCE({})", fmt::join(parts, ", "));
    case ExprKind::In:
      return fmt::format("{} IN ({})", parts[0], fmt::join(parts.begin() + 1, parts.end(), ", "));
    case ExprKind::Call:
      return fmt::format("{}({})", expr->function->name, fmt::join(parts, ", "));
  }
  throw InternalError("unknown kind of expression");
}

}  // namespace crosswind
