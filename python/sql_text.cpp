#include "python/sql_text.h"

#include <fmt/args.h>
#include <fmt/format.h>

#include <iomanip>
#include <sstream>

#include "functions/scalar_function.h"
#include "sql/lexer.h"

namespace crosswind {
namespace {

// The functions that SQL does not call by their names.
const std::map<std::string_view, std::string_view> kSpellings = {
    {"like", "({} like {})"},
    {"ilike", "({} ilike {})"},
    {"$add", "({} + {})"},
    {"$subtract", "({} - {})"},
    {"$multiply", "({} * {})"},
    {"$divide", "({} / {})"},
    // An interval is compared by this. Its epoch differs in giving a year 5.25 more days.
    {"$length", "((extract(epoch from {0}) - 453600 * extract(year from {0})::BIGINT) * 1000000)"},
    {"$time", "CAST({} AS TIME)"},
    {"&", "({} & {})"},
    {"|", "({} | {})"},
    {"#", "({} # {})"},
    {"~", "(~ {})"},
    {"<<", "({} << {})"},
    {">>", "({} >> {})"},
};

}  // namespace

std::string identifier(const std::string& name) {
  const bool is_plain =
      !name.empty() && name[0] > '9' && !sql::is_reserved(name) &&
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789") == name.npos;
  return is_plain ? name : (std::ostringstream() << std::quoted(name, '"', '"')).str();
}

std::string SqlText::of(const ExprPtr& expr) {
  return to_string(with_stand_ins(expr), [&](ColumnId column) { return names_.at(column); });
}

// What a plan would spell otherwise becomes a column whose name is its SQL.
ExprPtr SqlText::with_stand_ins(const ExprPtr& expr) {
  if (expr->kind == ExprKind::Constant && expr->type.is_float() && !expr->constant.is_null()) {
    return stand_in(fmt::format("'{}'::{}", expr->constant.to_string(), expr->type.to_string()),
                    expr->type);
  }
  if (expr->kind == ExprKind::Call && kSpellings.contains(expr->function->name)) {
    fmt::dynamic_format_arg_store<fmt::format_context> operands;
    for (const ExprPtr& child : expr->children) {
      operands.push_back(child->children.empty() ? of(child) : '(' + of(child) + ')');
    }
    return stand_in(fmt::vformat(kSpellings.at(expr->function->name), operands), expr->type);
  }
  ExprList children;
  for (const ExprPtr& child : expr->children) {
    children.push_back(with_stand_ins(child));
  }
  if (children == expr->children) {
    return expr;
  }
  // It is only printed, so nothing may check or simplify it.
  const auto copy = std::make_shared<Expr>(*expr);
  copy->children = std::move(children);
  return copy;
}

ExprPtr SqlText::stand_in(std::string text, Type type) {
  name(next_stand_in_, std::move(text));
  return make_column({next_stand_in_--, type});
}

}  // namespace crosswind
