#include "sql/bind/dates.h"

#include <fmt/format.h>

#include "core/calendar.h"
#include "sql/parse/token_stream.h"

namespace crosswind::sql {
namespace {

// Arithmetic on expressions and integers, so that the formulas below read as formulas.
struct Term {
  ExprPtr expr;

  Term(ExprPtr expression) : expr(std::move(expression)) {}
  Term(int64_t value) : expr(integer_constant(value)) {}
};

Term operator+(const Term& a, const Term& b) {
  return make_arithmetic(Arithmetic::Add, a.expr, b.expr);
}
Term operator-(const Term& a, const Term& b) {
  return make_arithmetic(Arithmetic::Subtract, a.expr, b.expr);
}
Term operator*(const Term& a, const Term& b) {
  return make_arithmetic(Arithmetic::Multiply, a.expr, b.expr);
}
Term operator/(const Term& a, const Term& b) {
  return make_arithmetic(Arithmetic::Divide, a.expr, b.expr);
}
Term operator%(const Term& a, const Term& b) {
  return make_arithmetic(Arithmetic::Modulo, a.expr, b.expr);
}

Term to(Type type, const Term& term) { return make_cast(term.expr, type); }
Term of_date(std::string_view function, const Term& moment) {
  return make_call(function, {to(kDate, moment).expr});
}
Term of_time(std::string_view function, const Term& moment) {
  return make_call(function, {to(kTimestamp, moment).expr});
}
Term add_months(const Term& moment, const Term& months) {
  return make_call("add_months", {moment.expr, to(kInteger, months).expr});
}
Term add_microseconds(const Term& moment, const Term& microseconds) {
  return make_call("add_microseconds",
                   {to(kTimestamp, moment).expr, to(kBigInt, microseconds).expr});
}

Term days_since_monday(const Term& moment) { return (of_date("dow", moment) + 6) % 7; }
// A week belongs to the year that has its Thursday.
Term thursday(const Term& moment) { return to(kDate, moment) + (3 - days_since_monday(moment)); }
Term new_year(const Term& year) {
  return make_call("make_date", {year.expr, integer_constant(1), integer_constant(1)});
}
Term first_of_month(const Term& moment) { return to(kDate, moment) - (of_date("day", moment) - 1); }
Term minute_of_day(const Term& moment) {
  return of_time("hour", moment) * 60 + of_time("minute", moment);
}
Term second_of_day(const Term& moment) {
  return minute_of_day(moment) * 60 + of_time("second", moment);
}
Term at_second(const Term& moment, const Term& second) {
  return add_microseconds(to(kDate, moment), to(kBigInt, second) * kMicrosPerSecond);
}

struct Field {
  std::string_view name;
  Term (*of)(const Term& moment);
};

constexpr Field kParts[] = {
    {"millennium", [](const Term& t) { return (of_date("year", t) + 999) / 1000; }},
    {"century", [](const Term& t) { return (of_date("year", t) + 99) / 100; }},
    {"decade", [](const Term& t) { return of_date("year", t) / 10; }},
    {"year", [](const Term& t) { return of_date("year", t); }},
    {"isoyear", [](const Term& t) { return of_date("year", thursday(t)); }},
    {"quarter", [](const Term& t) { return of_date("quarter", t); }},
    {"month", [](const Term& t) { return of_date("month", t); }},
    {"week", [](const Term& t) { return (of_date("doy", thursday(t)) + 6) / 7; }},
    {"day", [](const Term& t) { return of_date("day", t); }},
    {"dow", [](const Term& t) { return of_date("dow", t); }},
    {"isodow", [](const Term& t) { return days_since_monday(t) + 1; }},
    {"doy", [](const Term& t) { return of_date("doy", t); }},
    {"hour", [](const Term& t) { return of_time("hour", t); }},
    {"minute", [](const Term& t) { return of_time("minute", t); }},
    {"second", [](const Term& t) { return of_time("second", t); }},
    {"milliseconds",
     [](const Term& t) { return to(Type::decimal(8, 3), of_time("second", t) * 1000); }},
    {"microseconds",
     [](const Term& t) { return to(kInteger, of_time("second", t) * kMicrosPerSecond); }},
    {"epoch",
     [](const Term& t) {
       const Term days = to(kDate, t) - make_constant(Value::of(kDate, 0));
       const Term midnight = to(kBigInt, days) * (kMicrosPerDay / kMicrosPerSecond);
       return t.expr->type == kDate ? midnight : midnight + second_of_day(t);
     }},
};

constexpr Field kTruncations[] = {
    {"century", [](const Term& t) { return new_year((of_date("year", t) - 1) / 100 * 100 + 1); }},
    {"decade", [](const Term& t) { return new_year(of_date("year", t) / 10 * 10); }},
    {"year", [](const Term& t) { return to(kDate, t) - (of_date("doy", t) - 1); }},
    {"quarter",
     [](const Term& t) { return add_months(first_of_month(t), (1 - of_date("month", t)) % 3); }},
    {"month", first_of_month},
    {"week", [](const Term& t) { return to(kDate, t) - days_since_monday(t); }},
    {"day", [](const Term& t) { return to(kDate, t); }},
    {"hour", [](const Term& t) { return at_second(t, of_time("hour", t) * 3600); }},
    {"minute", [](const Term& t) { return at_second(t, minute_of_day(t) * 60); }},
    {"second",
     [](const Term& t) { return at_second(t, second_of_day(t) - of_time("second", t) % 1); }},
};

// A DATE or a TIMESTAMP; the DATE itself if it was only cast to one.
Term moment_of(const Operand& operand) {
  const ExprPtr moment = resolve(operand, kTimestamp);
  if (!moment->type.is_temporal()) {
    fail_binding(operand.position, "expected a DATE or a TIMESTAMP, not {}",
                 moment->type.to_string());
  }
  const bool cast_date = moment->kind == ExprKind::Cast && moment->children[0]->type == kDate;
  return cast_date ? moment->children[0] : moment;
}

const Field& find_field(std::span<const Field> fields, const Operand& name) {
  const Expr& text = *name.expr;
  if (text.kind != ExprKind::Constant || text.type != kVarchar || text.constant.is_null()) {
    fail_binding(name.position, "the field must be a constant such as 'year'");
  }
  const std::string wanted = lower_case(text.constant.as_text());
  std::vector<std::string_view> names;
  for (const Field& field : fields) {
    if (field.name == wanted) {
      return field;
    }
    names.push_back(field.name);
  }
  fail_binding(name.position, "there is no field \"{}\" (there are {})", wanted,
               fmt::join(names, ", "));
}

}  // namespace

Interval Interval::of(const ast::Interval& literal) {
  const auto part = [](Type type, int64_t amount) {
    return amount == 0 ? nullptr : make_constant(Value::of(type, amount));
  };
  return {part(kInteger, literal.months), part(kInteger, literal.days),
          part(kBigInt, literal.microseconds)};
}

Interval Interval::negated() const { return times(integer_constant(-1)); }

Interval Interval::plus(const Interval& other) const {
  const auto sum = [](const ExprPtr& a, const ExprPtr& b) {
    return a && b ? (Term(a) + b).expr : (a ? a : b);
  };
  return {sum(months, other.months), sum(days, other.days), sum(microseconds, other.microseconds)};
}

Interval Interval::times(const ExprPtr& factor) const {
  const auto product = [&](const ExprPtr& part) {
    return part ? (Term(part) * factor).expr : part;
  };
  // Some part must remain, to be NULL if the factor is.
  const bool zero = !months && !days && !microseconds;
  return {product(months), product(zero ? integer_constant(0) : days), product(microseconds)};
}

ExprPtr shifted(const Operand& operand, const Interval& interval) {
  Term moment = moment_of(operand);
  if (interval.months) {
    moment = add_months(moment, interval.months);
  }
  if (interval.days) {
    moment = moment.expr->type == kDate
                 ? moment + to(kInteger, interval.days)
                 : add_microseconds(moment, Term(interval.days) * kMicrosPerDay);
  }
  if (interval.microseconds) {
    moment = add_microseconds(moment, interval.microseconds);
  }
  return to(kTimestamp, moment).expr;
}

ExprPtr field_of(const Operand& field, const Operand& moment) {
  return find_field(kParts, field).of(moment_of(moment)).expr;
}

ExprPtr truncated_to(const Operand& field, const Operand& moment) {
  return to(kTimestamp, find_field(kTruncations, field).of(moment_of(moment))).expr;
}

}  // namespace crosswind::sql
