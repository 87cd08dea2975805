#include "sql/bind/operand.h"

#include <algorithm>
#include <charconv>

#include "core/text.h"
#include "expression/evaluate.h"
#include "sql/bind/dates.h"

namespace crosswind::sql {
namespace {

// The number as a DECIMAL with just the digits that it is written with, if there is such a type.
std::optional<Value> exact_decimal(std::string_view text) {
  const size_t exponent_at = std::min(text.find_first_of("eE"), text.size());
  int16_t exponent = 0;
  if (exponent_at < text.size()) {
    const std::string_view digits = text.substr(exponent_at + 1);
    std::from_chars(digits.begin() + (digits.starts_with('+') ? 1 : 0), digits.end(), exponent);
  }
  const std::string_view mantissa = text.substr(0, exponent_at);
  const std::string_view fraction = mantissa.substr(std::min(mantissa.find('.'), mantissa.size()));
  const int64_t scale = std::max<int64_t>(
      0, std::ranges::count_if(fraction, [](char c) { return c >= '0' && c <= '9'; }) - exponent);
  Int128 stored = 0;
  if (scale > kMaxDecimalDigits ||
      !parse_stored(Type::decimal(kMaxDecimalDigits, static_cast<int>(scale)), text, stored)) {
    return std::nullopt;
  }
  int precision = std::max(1, static_cast<int>(scale));
  while ((stored < 0 ? -stored : stored) >= power_of_ten(precision)) {
    ++precision;
  }
  return Value::of(Type::decimal(precision, static_cast<int>(scale)), stored);
}

// Widens `common` to take in another type.
void merge_type(std::optional<Type>& common, Type type, Position position,
                std::string_view clause) {
  const std::optional<Type> merged = common ? common_type(*common, type) : type;
  if (!merged) {
    fail_binding(position, "{} cannot mix {} and {}", clause, common->to_string(),
                 type.to_string());
  }
  common = merged;
}

ExprPtr compare_lexicographically(Comparison comparison, const Operands& left,
                                  const Operands& right) {
  const bool less = comparison == Comparison::Less || comparison == Comparison::LessEqual;
  const Comparison strict = less ? Comparison::Less : Comparison::Greater;
  size_t field = left.size() - 1;
  check_nesting(2 * field, left[0].position);
  ExprPtr rest = compare(comparison, left[field], right[field]);
  while (field-- > 0) {
    rest = make_or({compare(strict, left[field], right[field]),
                    make_and({compare(Comparison::Equal, left[field], right[field]), rest})});
  }
  return rest;
}

}  // namespace

ExprPtr integer_constant(int64_t value) {
  return make_constant(Value::of(kInteger.range().contains(value) ? kInteger : kBigInt, value));
}

ExprPtr null_constant(Type type) { return make_constant(Value::null(type)); }

Value number_literal(std::string_view text) {
  if (Int128 stored = 0; parse_stored(kBigInt, text, stored)) {
    return Value::of(kInteger.range().contains(stored) ? kInteger : kBigInt, stored);
  }
  const std::optional<Value> decimal = exact_decimal(text);
  return decimal ? *decimal : Value::parse(kDouble, text);
}

ExprPtr resolve(const Operand& operand, Type type) {
  if (!operand.untyped || type == kVarchar) {
    return operand.expr;
  }
  const Value& literal = operand.expr->constant;
  if (literal.is_null()) {
    return null_constant(type);
  }
  if (type.id == TypeId::Decimal) {
    if (const std::optional<Value> decimal = exact_decimal(literal.as_text())) {
      return make_constant(*decimal);
    }
  }
  return make_constant(at(operand.position, [&] { return Value::parse(type, literal.as_text()); }));
}

ExprList resolve_together(std::span<const Operand> operands, std::string_view clause) {
  std::optional<Type> common;
  for (const Operand& operand : operands) {
    if (!operand.untyped) {
      merge_type(common, operand.type(), operand.position, clause);
    }
  }
  ExprList resolved;
  resolved.reserve(operands.size());
  for (const Operand& operand : operands) {
    resolved.push_back(resolve(operand, common.value_or(kVarchar)));
  }
  return resolved;
}

ExprList cast_together(std::span<const Operand> operands, std::string_view clause) {
  ExprList resolved = resolve_together(operands, clause);
  std::optional<Type> common;
  for (size_t i = 0; i < resolved.size(); ++i) {
    merge_type(common, resolved[i]->type, operands[i].position, clause);
  }
  for (ExprPtr& expr : resolved) {
    expr = make_cast(expr, *common);
  }
  return resolved;
}

ExprPtr as_condition(const Operand& operand, std::string_view clause) {
  ExprPtr condition = resolve(operand, kBoolean);
  if (condition->type != kBoolean) {
    fail_binding(operand.position, "{} needs a BOOLEAN, not {}", clause,
                 condition->type.to_string());
  }
  return condition;
}

ExprPtr as_value_of(const Operand& operand, const ColumnDefinition& column) {
  const Type from = operand.type();
  const Type to = column.type;
  if (!operand.untyped && from != to && to != kVarchar && !(from.is_number() && to.is_number()) &&
      !(from.is_temporal() && to.is_temporal())) {
    fail_binding(operand.position, "column \"{}\" is {}, but the value is {}; cast it", column.name,
                 to.to_string(), from.to_string());
  }
  return cast(operand, {to});
}

ExprPtr cast(const Operand& operand, const ast::TypeName& name) {
  if (operand.untyped && !name.any_scale && name.length == 0) {
    const Value& literal = operand.expr->constant;
    return make_constant(literal.is_null() ? Value::null(name.type) : at(operand.position, [&] {
      return Value::parse(name.type, literal.as_text());
    }));
  }
  const ExprPtr input = resolve(operand, name.type);
  if (name.any_scale && input->type.is_exact_number()) {
    return make_cast(input, *common_type(input->type, Type::decimal(1, input->type.scale > 0)));
  }
  const ExprPtr output = make_cast(input, name.type);
  return name.length == 0 ? output : make_call("left", {output, integer_constant(name.length)});
}

ExprPtr comparable(const ExprPtr& value) {
  if (value->type != kInterval) {
    return value;
  }
  const ExprPtr length = make_call("$length", {value});
  return value->kind == ExprKind::Constant ? fold_constants(length) : length;
}

ExprPtr compare(Comparison comparison, const Operand& left, const Operand& right) {
  const ExprPtr a = resolve(left, right.type());
  const ExprPtr b = resolve(right, left.type());
  return a->type == b->type ? make_compare(comparison, comparable(a), comparable(b))
                            : make_compare(comparison, a, b);
}

ExprPtr compare_rows(Comparison comparison, const Operands& left, const Operands& right) {
  if (left.size() != right.size() || left.empty()) {
    throw Error(ErrorKind::Binding, "cannot compare {} values with {}", left.size(), right.size());
  }
  if (left.size() == 1 || (comparison != Comparison::Equal && comparison != Comparison::NotEqual &&
                           comparison != Comparison::NotDistinct)) {
    return compare_lexicographically(comparison, left, right);
  }
  ExprList fields;
  for (size_t i = 0; i < left.size(); ++i) {
    fields.push_back(compare(comparison, left[i], right[i]));
  }
  return comparison == Comparison::NotEqual ? make_or(std::move(fields))
                                            : make_and(std::move(fields));
}

ExprPtr compute(Arithmetic arithmetic, const Operand& left, const Operand& right) {
  if (ExprPtr result = compute_temporal(arithmetic, left, right)) {
    return result;
  }
  // What is added to a DATE is a number of days.
  const auto type_beside = [&](const Operand& other) {
    const bool days = other.type() == kDate && arithmetic == Arithmetic::Add;
    return other.untyped || days ? kInteger : other.type();
  };
  return make_arithmetic(arithmetic, resolve(left, type_beside(right)),
                         resolve(right, type_beside(left)));
}

ExprPtr negate(const ExprPtr& value) {
  const Type type = value->type;
  if (type == kInterval) {
    return make_call("$multiply", {value, integer_constant(-1)});
  }
  if (!type.is_number()) {
    throw Error(ErrorKind::Binding, "cannot negate {}", type.to_string());
  }
  // Subtracting from zero would lose the sign of a floating-point zero.
  return type.is_float()
             ? make_arithmetic(Arithmetic::Multiply, value, make_constant(Value::real(-1, type)))
             : make_arithmetic(Arithmetic::Subtract, make_constant(Value::of(type, 0)), value);
}

}  // namespace crosswind::sql
