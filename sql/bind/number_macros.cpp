#include "sql/bind/number_macros.h"

#include <algorithm>

#include "expression/evaluate.h"
#include "functions/number_format.h"
#include "sql/bind/macros.h"
#include "sql/bind/term.h"

namespace crosswind::sql {
namespace {

Type decimal_up_to(int precision, int scale) {
  return Type::decimal(std::clamp(precision, 1, kMaxDecimalDigits), scale);
}

// Rounds a DECIMAL half away from zero, to a multiple of 10 to the power of -digits.
ExprPtr round_decimal(const ExprPtr& number, int digits) {
  const int whole_digits = number->type.precision - number->type.scale + 1;
  if (digits >= 0) {
    return make_cast(number, decimal_up_to(whole_digits + digits, digits));
  }
  const ExprPtr unit =
      make_constant(Value::of(Type::decimal(1 - digits, 0), power_of_ten(-digits)));
  const ExprPtr inverse = make_constant(Value::of(Type::decimal(-digits, -digits), 1));
  return make_arithmetic(Arithmetic::Multiply, unit,
                         round_decimal(make_arithmetic(Arithmetic::Multiply, number, inverse), 0));
}

ExprPtr truncate_decimal(const ExprPtr& number, int digits) {
  const Value unit = digits > 0 ? Value::of(Type::decimal(digits, digits), 1)
                                : Value::of(Type::decimal(1 - digits, 0), power_of_ten(-digits));
  const ExprPtr surplus = make_arithmetic(Arithmetic::Modulo, number, make_constant(unit));
  return round_decimal(make_arithmetic(Arithmetic::Subtract, number, surplus), std::max(digits, 0));
}

// The digits decide the type of the result, so they must be known now.
int digits_of(const Operand& operand) {
  const ExprPtr digits = fold_constants(resolve(operand, kInteger));
  constexpr Range kAllowed{1 - kMaxDecimalDigits, kMaxDecimalDigits - 1};
  if (digits->kind != ExprKind::Constant || !digits->type.is_integer() ||
      digits->constant.is_null() || !kAllowed.contains(digits->constant.as_integer())) {
    fail_binding(operand.position, "the number of digits must be a constant from {} to {}",
                 kAllowed.min, kAllowed.max);
  }
  return static_cast<int>(digits->constant.as_integer());
}

// Whether the values come by arithmetic from exact numbers alone, so that none is NaN or infinite.
bool stems_from_exact(const ExprPtr& number) {
  if (!number->type.is_float()) {
    return true;
  }
  if (number->kind == ExprKind::Cast) {
    return number->children[0]->type.is_exact_number();
  }
  if (number->kind == ExprKind::Constant) {
    return number->constant.is_null();
  }
  return number->kind != ExprKind::Column && number->kind != ExprKind::Call &&
         std::ranges::all_of(number->children, stems_from_exact);
}

// round and trunc.
ExprPtr to_digits(std::string_view name, ExprPtr (*of_decimal)(const ExprPtr&, int),
                  const Operands& arguments) {
  const Operand& number = arguments[0];
  if (arguments.size() == 1) {
    return number.type().id == TypeId::Decimal ? of_decimal(number.expr, 0)
                                               : call_function(name, arguments);
  }
  if (!number.untyped && !number.type().is_number()) {
    fail_binding(number.position, "{} needs a number, not {}", name, number.type().to_string());
  }
  if (!number.type().is_float()) {
    return of_decimal(as_decimal(number), digits_of(arguments[1]));
  }
  // An average or a quotient of decimals is a DOUBLE here, but exact in PostgreSQL. Rounding makes
  // it a DECIMAL again, which prints with all of its digits.
  const ExprPtr result = call_function(name, arguments);
  const bool was_exact = number.expr->kind != ExprKind::Cast && stems_from_exact(number.expr) &&
                         fold_constants(arguments[1].expr)->kind == ExprKind::Constant;
  return was_exact ? make_cast(result, Type::decimal(kMaxDecimalDigits,
                                                     std::max(digits_of(arguments[1]), 0)))
                   : result;
}

// floor and ceil: the nearest whole number, moved by one if it lies on the wrong side.
ExprPtr to_whole(std::string_view name, Comparison wrong_side, int step,
                 const Operands& arguments) {
  const ExprPtr& number = arguments[0].expr;
  if (number->type.id != TypeId::Decimal) {
    return call_function(name, arguments);
  }
  const ExprPtr nearest = round_decimal(number, 0);
  const ExprPtr moved = make_arithmetic(Arithmetic::Add, nearest, integer_constant(step));
  return make_case({make_compare(wrong_side, nearest, number), moved, nearest});
}

ExprPtr exact_number(const Operand& operand, std::string_view function) {
  if (!operand.untyped && !operand.type().is_exact_number()) {
    fail_binding(operand.position, "{} needs an integer or a DECIMAL, not {}", function,
                 operand.type().to_string());
  }
  return as_decimal(operand);
}

}  // namespace

ExprPtr as_decimal(const Operand& number) {
  return cast(number, {.type = Type::decimal(kMaxDecimalDigits, 10), .any_scale = true});
}

ExprPtr absolute(const Operands& arguments) {
  const ExprPtr& number = arguments[0].expr;
  if (!number->type.is_exact_number()) {
    return make_cast(call_function("abs", arguments), number->type == kReal ? kReal : kDouble);
  }
  return make_case(
      {make_compare(Comparison::Less, number, integer_constant(0)), negate(number), number});
}

ExprPtr sign(const Operands& arguments) {
  const ExprPtr number = resolve(arguments[0], kDouble);
  const auto is = [&](Comparison comparison) {
    return make_cast(make_compare(comparison, number, integer_constant(0)), kInteger);
  };
  return make_cast(
      make_arithmetic(Arithmetic::Subtract, is(Comparison::Greater), is(Comparison::Less)),
      number->type.id == TypeId::Decimal ? Type::decimal(1, 0) : kDouble);
}

ExprPtr rounded(const Operands& arguments) { return to_digits("round", round_decimal, arguments); }

ExprPtr truncated(const Operands& arguments) {
  return to_digits("trunc", truncate_decimal, arguments);
}

ExprPtr floored(const Operands& arguments) {
  return to_whole("floor", Comparison::Greater, -1, arguments);
}

ExprPtr ceiling(const Operands& arguments) {
  return to_whole("ceil", Comparison::Less, 1, arguments);
}

ExprPtr whole_quotient(const Operands& arguments) {
  const ExprPtr dividend = exact_number(arguments[0], "div");
  const ExprPtr divisor = exact_number(arguments[1], "div");
  const Type whole = Type::decimal(kMaxDecimalDigits, 0);
  const Term unit = make_constant(
      Value::of(whole, power_of_ten(std::max(dividend->type.scale, divisor->type.scale))));
  return call("div", to(whole, dividend * unit), to(whole, divisor * unit)).expr;
}

ExprPtr scale(const Operands& arguments) {
  const ExprPtr number = exact_number(arguments[0], "scale");
  return make_case(
      {make_is_null(number), null_constant(kInteger), integer_constant(number->type.scale)});
}

// The format decides the type of the result, so it must be known now.
ExprPtr to_number(const Operands& arguments) {
  const ExprPtr format = fold_constants(arguments[1].expr);
  const bool known =
      format->kind == ExprKind::Constant && format->type == kVarchar && !format->constant.is_null();
  const std::optional<int> digits =
      known ? number_format::scale_of(format->constant.as_text()) : std::nullopt;
  if (!digits) {
    fail_binding(arguments[1].position, "the format must be a constant such as '9,999.99'");
  }
  if (arguments[0].type() != kVarchar) {
    fail_binding(arguments[0].position, "to_number needs a VARCHAR, not {}",
                 arguments[0].type().to_string());
  }
  return make_cast(call_function("$read_number", arguments),
                   Type::decimal(kMaxDecimalDigits, *digits));
}

}  // namespace crosswind::sql
