#include "sql/bind/date_fields.h"

#include <fmt/format.h>

#include "core/interval.h"
#include "sql/bind/dates.h"
#include "sql/bind/term.h"
#include "sql/parse/token_stream.h"

namespace crosswind::sql {
namespace {

Term of_date(std::string_view function, const Term& moment) {
  return make_call(function, {to(kDate, moment).expr});
}
Term of_time(std::string_view function, const Term& moment) {
  return make_call(function, {to(kTimestamp, moment).expr});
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
Term microsecond(const Term& moment) {
  return to(kInteger, of_time("second", moment) * kMicrosPerSecond);
}
Term at_second(const Term& moment, const Term& second) {
  return call("add_microseconds", to(kDate, moment), to(kBigInt, second) * kMicrosPerSecond);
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
    {"microseconds", microsecond},
    {"epoch",
     [](const Term& t) {
       const Term days = to(kDate, t) - make_constant(Value::of(kDate, 0));
       const Term midnight = to(kBigInt, days) * (kMicrosPerDay / kMicrosPerSecond);
       return t.expr->type == kDate ? midnight : midnight + second_of_day(t);
     }},
};

constexpr Field kTruncations[] = {
    {"millennium",
     [](const Term& t) { return new_year((of_date("year", t) - 1) / 1000 * 1000 + 1); }},
    {"century", [](const Term& t) { return new_year((of_date("year", t) - 1) / 100 * 100 + 1); }},
    {"decade", [](const Term& t) { return new_year(of_date("year", t) / 10 * 10); }},
    {"year", [](const Term& t) { return to(kDate, t) - (of_date("doy", t) - 1); }},
    {"quarter",
     [](const Term& t) {
       return call("add_months", first_of_month(t), (1 - of_date("month", t)) % 3);
     }},
    {"month", first_of_month},
    {"week", [](const Term& t) { return to(kDate, t) - days_since_monday(t); }},
    {"day", [](const Term& t) { return to(kDate, t); }},
    {"hour", [](const Term& t) { return at_second(t, of_time("hour", t) * 3600); }},
    {"minute", [](const Term& t) { return at_second(t, minute_of_day(t) * 60); }},
    {"second",
     [](const Term& t) { return at_second(t, second_of_day(t) - of_time("second", t) % 1); }},
    {"milliseconds",
     [](const Term& t) { return call("add_microseconds", t, 0 - microsecond(t) % 1000); }},
    {"microseconds", [](const Term& t) { return t; }},
};

Term months(const Term& interval) { return call("$months", interval); }
Term days(const Term& interval) { return call("$days", interval); }
Term micros(const Term& interval) { return call("$microseconds", interval); }
// In units of 10 to the power of `digits`.
Term point_moved(const Term& whole, int digits) {
  return whole * make_constant(Value::of(Type::decimal(digits, digits), 1));
}

// A year has 365.25 days here, and not the 360 with which intervals compare.
Term seconds_in(const Term& interval) {
  constexpr int64_t kBeyondTwelveMonths = 5 * kMicrosPerDay + 6 * kMicrosPerHour;
  const Term years = to(Type::decimal(9, 0), months(interval) / 12);
  return point_moved(call("$length", interval) + years * kBeyondTwelveMonths, 6);
}

// A TIME has the first kTimeParts of them.
constexpr size_t kTimeParts = 6;
constexpr Field kIntervalParts[] = {
    {"epoch", seconds_in},
    {"microseconds", [](const Term& i) { return micros(i) % kMicrosPerMinute; }},
    {"milliseconds", [](const Term& i) { return point_moved(micros(i) % kMicrosPerMinute, 3); }},
    {"second", [](const Term& i) { return point_moved(micros(i) % kMicrosPerMinute, 6); }},
    {"minute", [](const Term& i) { return micros(i) / kMicrosPerMinute % 60; }},
    {"hour", [](const Term& i) { return micros(i) / kMicrosPerHour; }},
    {"day", days},
    {"month", [](const Term& i) { return months(i) % 12; }},
    {"quarter", [](const Term& i) { return months(i) % 12 / 3 + 1; }},
    {"year", [](const Term& i) { return months(i) / 12; }},
    {"decade", [](const Term& i) { return months(i) / 120; }},
    {"century", [](const Term& i) { return months(i) / 1200; }},
    {"millennium", [](const Term& i) { return months(i) / 12'000; }},
};

template <int64_t Months>
Term whole_months(const Term& interval) {
  return call("$interval", months(interval) / Months * Months, 0, 0);
}

template <int64_t Micros>
Term whole_micros(const Term& interval) {
  return call("$interval", months(interval), days(interval), micros(interval) / Micros * Micros);
}

constexpr Field kIntervalTruncations[] = {
    {"millennium", whole_months<12'000>},
    {"century", whole_months<1200>},
    {"decade", whole_months<120>},
    {"year", whole_months<12>},
    {"quarter", whole_months<3>},
    {"month", whole_months<1>},
    {"day", [](const Term& i) { return call("$interval", months(i), days(i), 0); }},
    {"hour", whole_micros<kMicrosPerHour>},
    {"minute", whole_micros<kMicrosPerMinute>},
    {"second", whole_micros<kMicrosPerSecond>},
    {"milliseconds", whole_micros<1000>},
    {"microseconds", whole_micros<1>},
};

bool is_duration(const Operand& value) {
  return value.type() == kTime || value.type() == kInterval;
}

Term moment_of(const Operand& operand) {
  const ExprPtr moment = resolve(operand, kTimestamp);
  if (!moment->type.is_temporal()) {
    fail_binding(operand.position, "expected a DATE, TIMESTAMP, TIME or INTERVAL, not {}",
                 moment->type.to_string());
  }
  return without_date_cast(moment);
}

std::string_view singular(std::string_view word) {
  return word.substr(0, word.size() - (word.ends_with('s') ? 1 : 0));
}

const Field& find_field(std::span<const Field> fields, const Operand& name) {
  const Expr& text = *name.expr;
  if (text.kind != ExprKind::Constant || text.type != kVarchar || text.constant.is_null()) {
    fail_binding(name.position, "the field must be a constant such as 'year'");
  }
  const std::string wanted = lower_case(text.constant.as_text());
  std::vector<std::string_view> names;
  for (const Field& field : fields) {
    if (singular(field.name) == singular(wanted)) {
      return field;
    }
    names.push_back(field.name);
  }
  fail_binding(name.position, "there is no field \"{}\" (there are {})", wanted,
               fmt::join(names, ", "));
}

}  // namespace

ExprPtr field_of(const Operand& field, const Operand& value) {
  if (!is_duration(value)) {
    return find_field(kParts, field).of(moment_of(value)).expr;
  }
  const std::span parts(kIntervalParts,
                        value.type() == kTime ? kTimeParts : std::size(kIntervalParts));
  return find_field(parts, field).of(to(kInterval, value.expr)).expr;
}

ExprPtr truncated_to(const Operand& field, const Operand& value) {
  return is_duration(value)
             ? find_field(kIntervalTruncations, field).of(to(kInterval, value.expr)).expr
             : to(kTimestamp, find_field(kTruncations, field).of(moment_of(value))).expr;
}

}  // namespace crosswind::sql
