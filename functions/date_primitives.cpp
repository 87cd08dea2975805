#include <algorithm>
#include <chrono>
#include <cmath>

#include "core/interval.h"
#include "functions/date_format.h"
#include "functions/define_primitive.h"
#include "functions/function_groups.h"

namespace crosswind {
namespace body {

namespace chrono = std::chrono;

inline chrono::year_month_day civil(int32_t date) { return chrono::sys_days(chrono::days(date)); }
inline int32_t days_of(chrono::year_month_day date) {
  return static_cast<int32_t>(chrono::sys_days(date).time_since_epoch().count());
}

inline int32_t year(int32_t date) { return static_cast<int>(civil(date).year()); }
inline int32_t month(int32_t date) { return static_cast<unsigned>(civil(date).month()); }
inline int32_t day(int32_t date) { return static_cast<unsigned>(civil(date).day()); }
inline int32_t quarter(int32_t date) { return (month(date) + 2) / 3; }
inline int32_t day_of_year(int32_t date) { return date - days_of(civil(date).year() / 1 / 1) + 1; }
inline int32_t day_of_week(int32_t date) {
  return chrono::weekday(chrono::sys_days(chrono::days(date))).c_encoding();
}

// The part of a timestamp's date.
template <int32_t (*Part)(int32_t)>
int32_t of_timestamp(int64_t micros) {
  return Part(day_of(micros));
}

inline int32_t hour(int64_t micros) { return time_of_day(micros) / kMicrosPerHour; }
inline int32_t minute(int64_t micros) { return time_of_day(micros) / kMicrosPerMinute % 60; }
inline int64_t second(int64_t micros) { return time_of_day(micros) % kMicrosPerMinute; }

// A day that the new month lacks becomes its last.
inline int32_t add_months(int32_t date, int32_t months, bool& failed) {
  const int64_t target = int64_t{year(date)} * 12 + month(date) - 1 + months;
  failed = target < 12 || target >= int64_t{10'000} * 12;
  if (failed) {
    return 0;
  }
  const auto moved =
      chrono::year(static_cast<int>(target / 12)) / static_cast<int>(target % 12 + 1);
  return days_of(moved / std::min(civil(date).day(), (moved / chrono::last).day()));
}

inline int64_t add_months_to_timestamp(int64_t micros, int32_t months, bool& failed) {
  const int32_t date = add_months(day_of(micros), months, failed);
  return failed ? 0 : date * kMicrosPerDay + time_of_day(micros);
}

inline int64_t add_microseconds(int64_t micros, int64_t amount, bool& failed) {
  failed = __builtin_add_overflow(micros, amount, &micros) || day_of(micros) < kFirstDay ||
           day_of(micros) > kLastDay;
  return failed ? 0 : micros;
}

inline int64_t add_interval(int64_t micros, Int128 stored, bool& failed) {
  Interval interval = Interval::from_stored(stored);
  failed = false;
  if (interval.months != 0) {
    micros = add_months_to_timestamp(micros, std::exchange(interval.months, 0), failed);
  }
  const auto rest = static_cast<int64_t>(interval.length());
  failed = failed || rest != interval.length();
  return failed ? 0 : add_microseconds(micros, rest, failed);
}

inline int32_t make_date(int32_t year, int32_t month, int32_t day, bool& failed) {
  const chrono::year_month_day date = chrono::year(year) / month / day;
  // <chrono> keeps only the low bits of each part.
  failed = year < 1 || year > 9999 || month < 1 || month > 12 || day < 1 || day > 31 || !date.ok();
  return failed ? 0 : days_of(date);
}

inline int64_t make_timestamp(int32_t year, int32_t month, int32_t day, int32_t hour,
                              int32_t minute, double second, bool& failed) {
  const int64_t midnight = make_date(year, month, day, failed) * kMicrosPerDay;
  failed = failed || hour < 0 || hour > 23 || minute < 0 || minute > 59 || std::isnan(second) ||
           second < 0 || second > 60;
  return failed ? 0
                : add_microseconds(midnight + (hour * int64_t{60} + minute) * 60 * kMicrosPerSecond,
                                   std::llrint(second * kMicrosPerSecond), failed);
}

inline int64_t from_epoch(double seconds, bool& failed) {
  failed = !(std::abs(seconds) < 1e12);
  return failed ? 0 : add_microseconds(0, std::llrint(seconds * kMicrosPerSecond), failed);
}

inline StringView to_char(StringArena& arena, int64_t micros, StringView format, bool& failed) {
  return date_format::write(arena, micros, format.view(), failed);
}

inline int64_t to_timestamp(StringView text, StringView format, bool& failed) {
  return date_format::read(text.view(), format.view(), failed);
}

inline int32_t to_date(StringView text, StringView format, bool& failed) {
  return day_of(to_timestamp(text, format, failed));
}

}  // namespace body

namespace {

template <int64_t Min, int64_t Max>
Range always(std::span<const Range> /*arguments*/) {
  return {Min, Max};
}

// For a function that never falls as its one argument rises.
template <auto Body>
Range monotone(std::span<const Range> arguments) {
  return {Body(arguments[0].min), Body(arguments[0].max)};
}

template <auto Body>
ScalarFunction part(std::string_view name, Type of, decltype(ScalarFunction::range) range) {
  return {name, {of}, kInteger, &primitive<Body>(), {}, range};
}

}  // namespace

std::vector<ScalarFunction> date_functions() {
  using namespace body;
  constexpr std::string_view kOutOfRange = "a date is out of range: the years run from 1 to 9999";
  constexpr std::string_view kNoSuchMoment = "a field of a date or a time is out of range";
  constexpr std::string_view kUnreadable =
      "a text is no date in its format, or the format has a pattern that cannot be read";
  return {
      part<year>("year", kDate, monotone<year>),
      part<of_timestamp<year>>("year", kTimestamp, monotone<of_timestamp<year>>),
      part<quarter>("quarter", kDate, always<1, 4>),
      part<of_timestamp<quarter>>("quarter", kTimestamp, always<1, 4>),
      part<month>("month", kDate, always<1, 12>),
      part<of_timestamp<month>>("month", kTimestamp, always<1, 12>),
      part<day>("day", kDate, always<1, 31>),
      part<of_timestamp<day>>("day", kTimestamp, always<1, 31>),
      part<day_of_week>("dow", kDate, always<0, 6>),
      part<of_timestamp<day_of_week>>("dow", kTimestamp, always<0, 6>),
      part<day_of_year>("doy", kDate, always<1, 366>),
      part<of_timestamp<day_of_year>>("doy", kTimestamp, always<1, 366>),
      part<hour>("hour", kTimestamp, always<0, 23>),
      part<minute>("minute", kTimestamp, always<0, 59>),
      {"second", {kTimestamp}, Type::decimal(8, 6), &primitive<second>()},
      {"add_months", {kDate, kInteger}, kDate, &primitive<add_months>(), kOutOfRange},
      {"add_months",
       {kTimestamp, kInteger},
       kTimestamp,
       &primitive<add_months_to_timestamp>(),
       kOutOfRange},
      {"add_microseconds",
       {kTimestamp, kBigInt},
       kTimestamp,
       &primitive<add_microseconds>(),
       kOutOfRange},
      {"$add", {kTimestamp, kInterval}, kTimestamp, &primitive<add_interval>(), kOutOfRange},
      {"make_date", {kInteger, kInteger, kInteger}, kDate, &primitive<make_date>(), kNoSuchMoment},
      {"make_timestamp",
       {kInteger, kInteger, kInteger, kInteger, kInteger, kDouble},
       kTimestamp,
       &primitive<make_timestamp>(),
       kNoSuchMoment},
      {"to_char",
       {kTimestamp, kVarchar},
       kVarchar,
       &primitive<to_char>(),
       "the format of to_char has an unsupported pattern; put plain letters in double quotes"},
      {"to_date", {kVarchar, kVarchar}, kDate, &primitive<to_date>(), kUnreadable},
      {"to_timestamp", {kVarchar, kVarchar}, kTimestamp, &primitive<to_timestamp>(), kUnreadable},
      {"to_timestamp", {kDouble}, kTimestamp, &primitive<from_epoch>(), kOutOfRange},
  };
}

}  // namespace crosswind
