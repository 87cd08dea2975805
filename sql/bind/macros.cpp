#include "sql/bind/macros.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "expression/evaluate.h"
#include "functions/scalar_function.h"
#include "sql/bind/dates.h"
#include "sql/bind/patterns.h"

namespace crosswind::sql {
namespace {

constexpr size_t kManyArguments = 100;

Type decimal_up_to(int precision, int scale) {
  return Type::decimal(std::clamp(precision, 1, kMaxDecimalDigits), scale);
}

ExprPtr as_decimal(const Operand& number) {
  return cast(number, {.type = Type::decimal(kMaxDecimalDigits, 10), .any_scale = true});
}

ExprPtr nullif(const Operands& arguments) {
  const ExprPtr value = resolve(arguments[0], arguments[1].type());
  return make_case(
      {compare(Comparison::Equal, arguments[0], arguments[1]), null_constant(value->type), value});
}

// The first argument that is not NULL and that no later one beats.
template <Comparison kAtLeastAsGood>
ExprPtr extreme(const Operands& arguments) {
  const ExprList values = cast_together(arguments, "GREATEST or LEAST");
  ExprList branches;
  for (size_t i = 0; i + 1 < values.size(); ++i) {
    ExprList wins = {make_not(make_is_null(values[i]))};
    for (size_t j = i + 1; j < values.size(); ++j) {
      wins.push_back(
          make_or({make_is_null(values[j]), make_compare(kAtLeastAsGood, values[i], values[j])}));
    }
    branches.insert(branches.end(), {make_and(std::move(wins)), values[i]});
  }
  branches.push_back(values.back());
  return branches.size() == 1 ? values[0] : make_case(std::move(branches));
}

ExprPtr absolute(const Operands& arguments) {
  const ExprPtr& number = arguments[0].expr;
  if (!number->type.is_exact_number()) {
    return call_function("abs", arguments);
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

// A DOUBLE as a DECIMAL. An average of exactly 1.005 may lie a few last bits below that, and must
// still round up. So it moves that far from zero, unless the digits asked for reach those bits.
ExprPtr without_noise(const ExprPtr& number, int digits) {
  const auto real = [](double value) { return make_constant(Value::real(value)); };
  const ExprPtr has_spare_digits =
      make_compare(Comparison::Less, make_call("abs", {number}), real(std::pow(10.0, 13 - digits)));
  const ExprPtr nudged = make_arithmetic(Arithmetic::Multiply, number, real(1 + 0x1p-50));
  return make_cast(make_case({has_spare_digits, nudged, number}),
                   Type::decimal(kMaxDecimalDigits, std::max(digits, 12)));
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
  const int digits = digits_of(arguments[1]);
  return of_decimal(
      number.type() == kDouble ? without_noise(number.expr, digits) : as_decimal(number), digits);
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

ExprPtr ceiling(const Operands& arguments) {
  return to_whole("ceil", Comparison::Less, 1, arguments);
}

ExprPtr concatenate(const Operands& arguments) {
  if (arguments[0].type() != kVarchar && arguments[1].type() != kVarchar) {
    throw Error(ErrorKind::Binding, "|| needs a VARCHAR on one side, not {} and {}",
                arguments[0].type().to_string(), arguments[1].type().to_string());
  }
  return make_call("concat_two", {make_cast(arguments[0].expr, kVarchar),
                                  make_cast(arguments[1].expr, kVarchar)});
}

ExprPtr concatenate_skipping_nulls(const Operands& arguments) {
  ExprPtr text;
  for (const Operand& argument : arguments) {
    const ExprPtr piece =
        make_coalesce({make_cast(argument.expr, kVarchar), make_constant(Value::text(""))});
    text = text ? make_call("concat_two", {text, piece}) : piece;
  }
  return text;
}

// Each piece that is not NULL gets the separator in front, and then the first one loses it.
ExprPtr concatenate_with_separator(const Operands& arguments) {
  const ExprPtr separator = resolve(arguments[0], kVarchar);
  Operands pieces;
  for (const Operand& argument : std::span(arguments).subspan(1)) {
    pieces.push_back({make_call("concat_two", {separator, make_cast(argument.expr, kVarchar)})});
  }
  const ExprPtr start =
      make_arithmetic(Arithmetic::Add, make_call("length", {separator}), integer_constant(1));
  return make_call("substring", {concatenate_skipping_nulls(pieces), start});
}

ExprPtr bit_length(const Operands& arguments) {
  return make_arithmetic(Arithmetic::Multiply, call_function("octet_length", arguments),
                         integer_constant(8));
}

constexpr Macro kMacros[] = {
    {"coalesce", 1, SIZE_MAX,
     [](const Operands& a) { return make_coalesce(resolve_together(a, "COALESCE")); }},
    {"nullif", 2, 2, nullif},
    {"greatest", 1, kManyArguments, extreme<Comparison::GreaterEqual>},
    {"least", 1, kManyArguments, extreme<Comparison::LessEqual>},

    {"abs", 1, 1, absolute},
    {"sign", 1, 1, sign},
    {"mod", 2, 2, [](const Operands& a) { return compute(Arithmetic::Modulo, a[0], a[1]); }},
    {"pow", 2, 2, [](const Operands& a) { return call_function("power", a); }},
    {"round", 1, 2, [](const Operands& a) { return to_digits("round", round_decimal, a); }},
    {"trunc", 1, 2, [](const Operands& a) { return to_digits("trunc", truncate_decimal, a); }},
    {"floor", 1, 1,
     [](const Operands& a) { return to_whole("floor", Comparison::Greater, -1, a); }},
    {"ceil", 1, 1, ceiling},
    {"ceiling", 1, 1, ceiling},
    {"pi", 0, 0, [](const Operands&) { return make_constant(Value::real(std::numbers::pi)); }},

    {"||", 2, 2, concatenate},
    {"concat", 1, kManyArguments, concatenate_skipping_nulls},
    {"concat_ws", 2, kManyArguments, concatenate_with_separator},
    {"bit_length", 1, 1, bit_length},
    {"like", 2, 3, [](const Operands& a) { return match_pattern("like", a); }},
    {"ilike", 2, 3, [](const Operands& a) { return match_pattern("ilike", a); }},
    {"position", 2, 2, [](const Operands& a) { return call_function("strpos", a); }},
    {"substr", 2, 3, [](const Operands& a) { return call_function("substring", a); }},
    {"char_length", 1, 1, [](const Operands& a) { return call_function("length", a); }},
    {"character_length", 1, 1, [](const Operands& a) { return call_function("length", a); }},

    {"similar", 2, 3, similar_to},
    {"substring", 2, 3, substring},
    {"regexp_like", 2, 3, regexp_like},
    {"regexp_count", 2, 4, regexp_count},
    {"regexp_instr", 2, 7, regexp_instr},
    {"regexp_substr", 2, 6, regexp_substr},
    {"regexp_replace", 3, 4, regexp_replace},

    {"extract", 2, 2, [](const Operands& a) { return as_decimal({field_of(a[0], a[1])}); }},
    {"date_part", 2, 2, [](const Operands& a) { return make_cast(field_of(a[0], a[1]), kDouble); }},
    {"date_trunc", 2, 2, [](const Operands& a) { return truncated_to(a[0], a[1]); }},
    {"date", 1, 1, [](const Operands& a) { return cast(a[0], {kDate}); }},
};

bool accepts(const ScalarFunction& function, const Operands& arguments) {
  return std::ranges::equal(arguments, function.parameters, [](const Operand& argument, Type type) {
    return argument.untyped || casts_implicitly(argument.type(), type) ||
           (argument.type().is_integer() && type.is_integer());
  });
}

}  // namespace

std::span<const Macro> macros() { return kMacros; }

ExprPtr call_function(std::string_view name, const Operands& arguments) {
  const std::span<const ScalarFunction> functions = scalar_functions();
  const auto overload = std::ranges::find_if(functions, [&](const ScalarFunction& function) {
    return function.name == name && accepts(function, arguments);
  });
  ExprList resolved;
  for (const Operand& argument : arguments) {
    // With no overload, make_call says which there are.
    resolved.push_back(overload == functions.end()
                           ? argument.expr
                           : resolve(argument, overload->parameters[resolved.size()]));
  }
  return make_call(name, std::move(resolved));
}

}  // namespace crosswind::sql
