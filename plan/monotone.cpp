#include "plan/monotone.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "expression/evaluate.h"
#include "functions/scalar_function.h"

namespace crosswind {
namespace {

bool is_finite(const Value& value) {
  return !value.is_null() && (!value.type().is_float() || std::isfinite(value.as_double()));
}

bool is_finite_constant(const ExprPtr& expr) {
  return expr->kind == ExprKind::Constant && is_finite(expr->constant);
}

// In the child at that position, while the others stay the same.
bool is_monotone_step(const Expr& step, size_t position) {
  const Type input = step.children[position]->type;
  switch (step.kind) {
    case ExprKind::Cast:
      return (input.is_number() && step.type.is_number()) ||
             (input.is_temporal() && step.type.is_temporal());
    case ExprKind::Arithmetic:
      return step.arithmetic != Arithmetic::Modulo &&
             (step.arithmetic != Arithmetic::Divide || position == 0);
    case ExprKind::Call: {
      const std::string_view name = step.function->name;
      const bool rounds = name == "floor" || name == "ceil" || name == "round" || name == "trunc";
      // A month after January 30 at noon is later than a month after January 31 at dawn.
      return position == 0 &&
             ((rounds && step.children.size() == 1) || name == "add_microseconds" ||
              (name == "add_months" && input == kDate));
    }
    default:
      return false;
  }
}

std::optional<Int128> key_at(const ExprPtr& expr, Type input, Int128 key) {
  const bool fits = input.is_float() ? kBigInt.range().contains(key) : input.range().contains(key);
  if (!fits) {
    return std::nullopt;  // A file's bounds may be as wide as any key.
  }
  const ExprPtr end = make_constant(input.is_float() ? Value::real(ZoneMap::float_of(key), input)
                                                     : Value::of(input, key));
  if (!is_finite_constant(end)) {
    return std::nullopt;
  }
  try {
    const Value value = evaluate(replace_columns(expr, [&](ColumnRef) { return end; }));
    return expr->type.is_float() ? ZoneMap::key_of(value.as_double()) : value.as_integer();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Data) {
      throw;
    }
    return std::nullopt;
  }
}

}  // namespace

std::optional<ColumnRef> monotone_in(const ExprPtr& expr) {
  if (!expr->type.is_number() && !expr->type.is_temporal()) {
    return std::nullopt;
  }
  if (expr->kind == ExprKind::Column) {
    return ColumnRef{expr->column, expr->type};
  }
  const ExprList& children = expr->children;
  const auto varying = std::ranges::find_if_not(children, is_finite_constant);
  if (varying == children.end() || !std::all_of(varying + 1, children.end(), is_finite_constant) ||
      !is_monotone_step(*expr, varying - children.begin())) {
    return std::nullopt;
  }
  return monotone_in(*varying);
}

std::optional<Zone> image_of(const ExprPtr& expr, const Zone& zone) {
  if (zone.keys.empty()) {
    return zone;
  }
  const Type input = monotone_in(expr)->type;
  const std::optional<Int128> first = key_at(expr, input, zone.keys.min);
  const std::optional<Int128> last = first ? key_at(expr, input, zone.keys.max) : std::nullopt;
  if (!last) {
    return std::nullopt;
  }
  return Zone{{std::min(*first, *last), std::max(*first, *last)}, zone.has_null};
}

}  // namespace crosswind
