// INTERVAL and TIME. The binder turns their operators into calls of the names that start with $.
#include <cmath>

#include "functions/date_format.h"
#include "functions/define_primitive.h"
#include "functions/function_groups.h"
#include "functions/intervals.h"

namespace crosswind {
namespace body {

inline int32_t months_of(Int128 interval) { return Interval::from_stored(interval).months; }
inline int32_t days_of(Int128 interval) { return Interval::from_stored(interval).days; }
inline int64_t micros_of(Int128 interval) { return Interval::from_stored(interval).micros; }
inline Int128 length_of(Int128 interval) { return Interval::length_of(interval); }

inline Int128 stored(std::optional<Interval> interval, bool& failed) {
  failed = !interval;
  return interval ? interval->stored() : 0;
}

inline Int128 interval(Int128 months, Int128 days, Int128 micros, bool& failed) {
  return stored(Interval::of(months, days, micros), failed);
}

template <int Sign>
Int128 add_intervals(Int128 a, Int128 b, bool& failed) {
  return interval(months_of(a) + Sign * Int128{months_of(b)},
                  days_of(a) + Sign * Int128{days_of(b)},
                  micros_of(a) + Sign * Int128{micros_of(b)}, failed);
}

inline Int128 repeat_interval(Int128 value, int64_t times, bool& failed) {
  return interval(Int128{months_of(value)} * times, Int128{days_of(value)} * times,
                  Int128{micros_of(value)} * times, failed);
}

inline Int128 multiply_interval(Int128 value, double factor, bool& failed) {
  return stored(intervals::from_fractions(months_of(value) * factor, days_of(value) * factor,
                                          static_cast<double>(micros_of(value)) * factor),
                failed);
}

// The sums of the fields need not fit an interval.
inline Int128 mean_interval(double months, double days, double micros, double count, bool& failed) {
  return stored(intervals::from_fractions(months / count, days / count, micros / count), failed);
}

inline Int128 divide_interval(Int128 value, double divisor, bool& failed) {
  return mean_interval(months_of(value), days_of(value), static_cast<double>(micros_of(value)),
                       divisor, failed);
}

inline Int128 make_interval(int32_t years, int32_t months, int32_t weeks, int32_t days,
                            int32_t hours, int32_t minutes, double seconds, bool& failed) {
  failed = !(std::abs(seconds) < 1e20);
  return failed ? 0
                : interval(Int128{years} * 12 + months, Int128{weeks} * 7 + days,
                           Int128{hours} * kMicrosPerHour + Int128{minutes} * kMicrosPerMinute +
                               static_cast<Int128>(std::nearbyint(seconds * kMicrosPerSecond)),
                           failed);
}

inline Int128 justify_hours(Int128 value, bool& failed) {
  const Int128 micros = Int128{days_of(value)} * kMicrosPerDay + micros_of(value);
  return interval(months_of(value), micros / kMicrosPerDay, micros % kMicrosPerDay, failed);
}

inline Int128 justify_days(Int128 value, bool& failed) {
  const int64_t days = int64_t{months_of(value)} * Interval::kDaysPerMonth + days_of(value);
  return interval(days / Interval::kDaysPerMonth, days % Interval::kDaysPerMonth, micros_of(value),
                  failed);
}

inline Int128 justify_interval(Int128 value, bool& failed) {
  const Int128 days = length_of(value) / kMicrosPerDay;
  return interval(days / Interval::kDaysPerMonth, days % Interval::kDaysPerMonth,
                  length_of(value) % kMicrosPerDay, failed);
}

inline Int128 subtract_timestamps(int64_t to, int64_t from) {
  const int64_t micros = to - from;
  return Interval{0, static_cast<int32_t>(micros / kMicrosPerDay), micros % kMicrosPerDay}.stored();
}

inline Int128 age(int64_t to, int64_t from) { return intervals::age(to, from).stored(); }

inline int64_t date_bin(Int128 stride, int64_t moment, int64_t origin, bool& failed) {
  const Int128 length = length_of(stride);
  failed = months_of(stride) != 0 || length <= 0;
  if (failed) {
    return 0;
  }
  const Int128 surplus = (moment - origin) % length;
  const Int128 start = moment - surplus - (surplus < 0 ? length : 0);
  failed = start < kFirstDay * kMicrosPerDay;
  return failed ? 0 : static_cast<int64_t>(start);
}

inline StringView interval_to_char(StringArena& arena, Int128 value, StringView format,
                                   bool& failed) {
  return date_format::write(arena, Interval::from_stored(value), format.view(), failed);
}

inline int64_t time_of_timestamp(int64_t micros) { return time_of_day(micros); }
inline int64_t time_of_interval(Int128 value) { return time_of_day(micros_of(value)); }
inline Int128 interval_of_time(int64_t time) { return Interval{.micros = time}.stored(); }
// The clock goes round.
inline int64_t add_to_time(int64_t time, Int128 value) {
  return time_of_day(time + time_of_interval(value));
}

inline int64_t make_time(int32_t hour, int32_t minute, double second, bool& failed) {
  failed = hour < 0 || hour > 24 || minute < 0 || minute > 59 || !(second >= 0 && second <= 60);
  const int64_t micros = failed ? 0
                                : hour * kMicrosPerHour + minute * kMicrosPerMinute +
                                      std::llrint(second * kMicrosPerSecond);
  failed = failed || micros > kMicrosPerDay;
  return failed ? 0 : micros;
}

}  // namespace body

std::vector<ScalarFunction> interval_functions() {
  using namespace body;
  constexpr Type kWhole{TypeId::Decimal, kMaxDecimalDigits, 0};
  constexpr Type kSpan = kInterval;
  constexpr std::string_view kTooLong = "a value is out of range for INTERVAL";
  constexpr auto kLengths = [](std::span<const Range> arguments) {
    return Range{length_of(arguments[0].min), length_of(arguments[0].max)};
  };
  return {
      {"$months", {kSpan}, kInteger, &primitive<months_of>()},
      {"$days", {kSpan}, kInteger, &primitive<days_of>()},
      {"$microseconds", {kSpan}, kBigInt, &primitive<micros_of>()},
      {"$length", {kSpan}, kWhole, &primitive<length_of>(), {}, kLengths},
      {"$interval", {kWhole, kWhole, kWhole}, kSpan, &primitive<interval>(), kTooLong},
      {"$interval", {kTime}, kSpan, &primitive<interval_of_time>()},
      {"$time", {kSpan}, kTime, &primitive<time_of_interval>()},
      {"$time", {kTimestamp}, kTime, &primitive<time_of_timestamp>()},
      {"$add", {kSpan, kSpan}, kSpan, &primitive<add_intervals<1>>(), kTooLong},
      {"$add", {kTime, kSpan}, kTime, &primitive<add_to_time>()},
      {"$subtract", {kSpan, kSpan}, kSpan, &primitive<add_intervals<-1>>(), kTooLong},
      {"$subtract", {kTimestamp, kTimestamp}, kSpan, &primitive<subtract_timestamps>()},
      {"$multiply", {kSpan, kBigInt}, kSpan, &primitive<repeat_interval>(), kTooLong},
      {"$multiply", {kSpan, kDouble}, kSpan, &primitive<multiply_interval>(), kTooLong},
      {"$divide",
       {kSpan, kDouble},
       kSpan,
       &primitive<divide_interval>(),
       "division by zero, or a quotient that is out of range for INTERVAL"},
      {"$mean_interval",
       {kDouble, kDouble, kDouble, kDouble},
       kSpan,
       &primitive<mean_interval>(),
       kTooLong},
      {"make_interval",
       {kInteger, kInteger, kInteger, kInteger, kInteger, kInteger, kDouble},
       kSpan,
       &primitive<make_interval>(),
       kTooLong},
      {"justify_hours", {kSpan}, kSpan, &primitive<justify_hours>(), kTooLong},
      {"justify_days", {kSpan}, kSpan, &primitive<justify_days>(), kTooLong},
      {"justify_interval", {kSpan}, kSpan, &primitive<justify_interval>(), kTooLong},
      {"age", {kTimestamp, kTimestamp}, kSpan, &primitive<age>()},
      {"date_bin",
       {kSpan, kTimestamp, kTimestamp},
       kTimestamp,
       &primitive<date_bin>(),
       "date_bin needs a positive stride without months, and a bin that starts in year 1 or later"},
      {"to_char",
       {kSpan, kVarchar},
       kVarchar,
       &primitive<interval_to_char>(),
       "the format of to_char has a pattern that a TIME or an INTERVAL lacks"},
      {"make_time",
       {kInteger, kInteger, kDouble},
       kTime,
       &primitive<make_time>(),
       "a field of a time is out of range"},
  };
}

}  // namespace crosswind
