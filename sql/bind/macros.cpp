#include "sql/bind/macros.h"

#include <algorithm>
#include <numbers>

#include "functions/scalar_function.h"
#include "sql/bind/date_fields.h"
#include "sql/bind/dates.h"
#include "sql/bind/number_macros.h"
#include "sql/bind/patterns.h"
#include "sql/bind/term.h"
#include "sql/bind/text_macros.h"

namespace crosswind::sql {
namespace {

constexpr size_t kManyArguments = 100;
constexpr size_t kIntervalFields = 7;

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

template <bool kNull>
ExprPtr count_nulls(const Operands& arguments) {
  Term count = 0;
  for (const Operand& argument : arguments) {
    count = count + to(kInteger, make_is_null(argument.expr));
  }
  return (kNull ? count : std::ssize(arguments) - count).expr;
}

// No date, timestamp or interval is infinite.
ExprPtr is_finite(const Operands& arguments) {
  const ExprPtr value = resolve(arguments[0], kTimestamp);
  if (!value->type.is_temporal() && value->type != kInterval) {
    throw Error(ErrorKind::Binding, "isfinite needs a DATE, TIMESTAMP or INTERVAL, not {}",
                value->type.to_string());
  }
  return make_compare(Comparison::Equal, value, value);
}

ExprPtr make_interval(const Operands& arguments) {
  Operands fields = arguments;
  fields.resize(kIntervalFields, {integer_constant(0)});
  return call_function("make_interval", fields);
}

ExprPtr to_char(const Operands& arguments) {
  const Operand& value = arguments[0];
  if (value.type().is_number()) {
    return call_function("$write_number", {{make_cast(value.expr, kVarchar)}, arguments[1]});
  }
  return call_function(
      "to_char",
      {value.type() == kTime ? Operand{make_cast(value.expr, kInterval)} : value, arguments[1]});
}

constexpr Macro kMacros[] = {
    {"coalesce", 1, SIZE_MAX,
     [](const Operands& a) { return make_coalesce(resolve_together(a, "COALESCE")); }},
    {"nullif", 2, 2, nullif},
    {"greatest", 1, kManyArguments, extreme<Comparison::GreaterEqual>},
    {"least", 1, kManyArguments, extreme<Comparison::LessEqual>},
    {"num_nulls", 1, kManyArguments, count_nulls<true>},
    {"num_nonnulls", 1, kManyArguments, count_nulls<false>},

    {"abs", 1, 1, absolute},
    {"sign", 1, 1, sign},
    {"mod", 2, 2, [](const Operands& a) { return compute(Arithmetic::Modulo, a[0], a[1]); }},
    {"pow", 2, 2, [](const Operands& a) { return call_function("power", a); }},
    {"round", 1, 2, rounded},
    {"trunc", 1, 2, truncated},
    {"floor", 1, 1, floored},
    {"ceil", 1, 1, ceiling},
    {"ceiling", 1, 1, ceiling},
    {"div", 2, 2, whole_quotient},
    {"scale", 1, 1, scale},
    {"to_number", 2, 2, to_number},
    {"pi", 0, 0, [](const Operands&) { return make_constant(Value::real(std::numbers::pi)); }},

    {"||", 2, 2, concatenate},
    {"concat", 1, kManyArguments, concatenate_skipping_nulls},
    {"concat_ws", 2, kManyArguments, concatenate_with_separator},
    {"bit_length", 1, 1, bit_length},
    {"format", 1, kManyArguments, format},
    {"quote_ident", 1, 1, quote_ident},
    {"quote_literal", 1, 1, quote_literal},
    {"quote_nullable", 1, 1, quote_nullable},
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
    {"make_interval", 0, kIntervalFields, make_interval},
    {"isfinite", 1, 1, is_finite},
    {"overlaps", 4, 4, overlaps},
    {"to_char", 2, 2, to_char},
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
  return call_function(name, overloads_of(name), arguments);
}

ExprPtr call_function(std::string_view name, const Overloads& overloads,
                      const Operands& arguments) {
  const auto overload = std::ranges::find_if(
      overloads, [&](const ScalarFunction* function) { return accepts(*function, arguments); });
  ExprList resolved;
  for (const Operand& argument : arguments) {
    // With no overload, make_call says which there are.
    resolved.push_back(overload == overloads.end()
                           ? argument.expr
                           : resolve(argument, (*overload)->parameters[resolved.size()]));
  }
  return make_call(name, overloads, std::move(resolved));
}

}  // namespace crosswind::sql
