#include "functions/date_format.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <optional>
#include <span>

#include "core/scanning.h"

namespace crosswind::date_format {
namespace {

namespace chrono = std::chrono;
using namespace scanning;

// Those up to Microsecond can be read; the rest follow from them.
enum Field : uint8_t {
  Year,
  ShortYear,
  Month,
  Day,
  Hour,
  ClockHour,
  HalfOfDay,
  Minute,
  Second,
  Millisecond,
  Microsecond,
  Quarter,
  DayOfYear,
  Weekday,
  IsoWeekday,
  Week,
  IsoWeek,
  IsoYear,
  SecondOfDay,
  Unsupported,
};

using Fields = std::array<int64_t, Unsupported>;

// The value of a field that there is none of.
constexpr int64_t kAbsent = INT64_MIN;

constexpr std::string_view kMonths[] = {"January",   "February", "March",    "April",
                                        "May",       "June",     "July",     "August",
                                        "September", "October",  "November", "December"};
constexpr std::string_view kWeekdays[] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                          "Thursday", "Friday", "Saturday"};
constexpr std::string_view kHalves[] = {"AM", "PM"};

struct Pattern {
  std::string_view spelling;
  Field field;
  size_t width = 0;
  std::span<const std::string_view> names;  // Of the values from 1 on, if it is not a number.
};

// Each before those that it starts with. The unsupported ones would pass for two others.
constexpr Pattern kPatterns[] = {
    {"YYYY", Year, 4},
    {"YY", ShortYear, 2},
    {"IYYY", IsoYear, 4},
    {"IW", IsoWeek, 2},
    {"IDDD", Unsupported},
    {"ID", IsoWeekday, 1},
    {"Q", Quarter, 1},
    {"Month", Month, 9, kMonths},
    {"Mon", Month, 3, kMonths},
    {"MM", Month, 2},
    {"WW", Week, 2},
    {"Day", Weekday, 9, kWeekdays},
    {"Dy", Weekday, 3, kWeekdays},
    {"DDD", DayOfYear, 3},
    {"DD", Day, 2},
    {"D", Weekday, 1},
    {"HH24", Hour, 2},
    {"HH12", ClockHour, 2},
    {"HH", ClockHour, 2},
    {"AM", HalfOfDay, 2, kHalves},
    {"PM", HalfOfDay, 2, kHalves},
    {"MI", Minute, 2},
    {"SSSS", SecondOfDay, 1},
    {"SS", Second, 2},
    {"MS", Millisecond, 3},
    {"US", Microsecond, 6},
};

bool is_upper(char letter) { return letter >= 'A' && letter <= 'Z'; }
bool is_lower(char letter) { return letter >= 'a' && letter <= 'z'; }
char to_upper(char letter) { return is_lower(letter) ? static_cast<char>(letter ^ 0x20) : letter; }
char to_lower(char letter) { return is_upper(letter) ? static_cast<char>(letter ^ 0x20) : letter; }

struct Token {
  std::string_view text;
  const Pattern* pattern = nullptr;  // Null if the text stands for itself.
  bool padded = true;
};

// Takes it off the front of the format.
std::optional<Token> next_token(std::string_view& format) {
  const std::string_view before = format;
  if (take_in_any_case(format, "\"")) {
    const std::string_view quoted = format.substr(0, format.find('"'));
    format.remove_prefix(std::min(quoted.size() + 1, format.size()));
    return Token{quoted};
  }
  if (!is_letter(format.front())) {
    format.remove_prefix(1);
    return Token{before.substr(0, 1)};
  }
  const bool padded = !take_in_any_case(format, "FM");
  for (const Pattern& pattern : kPatterns) {
    const std::string_view text = format.substr(0, pattern.spelling.size());
    if (take_in_any_case(format, pattern.spelling)) {
      return pattern.field == Unsupported ? std::nullopt
                                          : std::optional(Token{text, &pattern, padded});
    }
  }
  return std::nullopt;
}

int day_of_year(chrono::sys_days day) {
  const chrono::sys_days first = chrono::year_month_day(day).year() / 1 / 1;
  return static_cast<int>((day - first).count()) + 1;
}

void set_time(Fields& f, int64_t micros) {
  f[SecondOfDay] = micros / kMicrosPerSecond;
  f[Hour] = f[SecondOfDay] / 3600;
  f[ClockHour] = f[Hour] % 12 == 0 ? 12 : f[Hour] % 12;
  f[HalfOfDay] = f[Hour] % 24 >= 12 ? 2 : 1;
  f[Minute] = f[SecondOfDay] / 60 % 60;
  f[Second] = f[SecondOfDay] % 60;
  f[Microsecond] = micros % kMicrosPerSecond;
  f[Millisecond] = f[Microsecond] / 1000;
}

Fields fields_of(const Interval& interval) {
  Fields f;
  f.fill(kAbsent);
  f[Year] = interval.months / 12;
  f[ShortYear] = f[Year] % 100;
  f[Month] = interval.months % 12;
  f[Day] = interval.days;
  set_time(f, interval.micros);
  return f;
}

Fields fields_of(int64_t micros) {
  const chrono::sys_days day{chrono::days(day_of(micros))};
  const chrono::year_month_day date = day;
  Fields f{};
  f[Year] = static_cast<int>(date.year());
  f[ShortYear] = f[Year] % 100;
  f[Month] = static_cast<int>(static_cast<unsigned>(date.month()));
  f[Quarter] = (f[Month] + 2) / 3;
  f[Day] = static_cast<int>(static_cast<unsigned>(date.day()));
  f[DayOfYear] = day_of_year(day);
  f[Week] = (f[DayOfYear] + 6) / 7;
  f[IsoWeekday] = static_cast<int>(chrono::weekday(day).iso_encoding());
  f[Weekday] = f[IsoWeekday] % 7 + 1;
  const chrono::sys_days thursday = day + chrono::days(4 - f[IsoWeekday]);
  f[IsoYear] = static_cast<int>(chrono::year_month_day(thursday).year());
  f[IsoWeek] = (day_of_year(thursday) + 6) / 7;
  set_time(f, time_of_day(micros));
  return f;
}

bool is_fraction(Field field) { return field == Millisecond || field == Microsecond; }

// A name takes the case of its pattern: MON, Mon or mon.
void write_field(std::string& out, const Token& token, int64_t value) {
  const Pattern& pattern = *token.pattern;
  const size_t width = token.padded || is_fraction(pattern.field) ? pattern.width : 1;
  if (pattern.names.empty()) {
    const bool sign_is_extra = value < 0 && pattern.field != Day && !is_fraction(pattern.field);
    fmt::format_to(std::back_inserter(out), "{:0{}}", value, width + (sign_is_extra ? 1 : 0));
    return;
  }
  std::string name = fmt::format("{:{}}", pattern.names[value - 1].substr(0, pattern.width), width);
  if (is_lower(token.text[0]) || is_upper(token.text[1])) {
    std::ranges::transform(name, name.begin(), is_lower(token.text[0]) ? to_lower : to_upper);
  }
  out += name;
}

// Takes the value off the front of the text.
std::optional<int> read_field(std::string_view& text, const Pattern& pattern) {
  for (size_t i = 0; i < pattern.names.size(); ++i) {
    if (take_in_any_case(text, pattern.names[i].substr(0, pattern.width))) {
      return i + 1;
    }
  }
  if (!pattern.names.empty() || pattern.field > Microsecond || !is_digit(text.front())) {
    return std::nullopt;
  }
  int value = 0;
  const char* last = text.data() + std::min(text.size(), pattern.width);
  size_t digits = std::from_chars(text.data(), last, value).ptr - text.data();
  text.remove_prefix(digits);
  for (; is_fraction(pattern.field) && digits < pattern.width; ++digits) {
    value *= 10;
  }
  return value;
}

// A field that was not read is negative.
std::optional<int64_t> timestamp_of(const Fields& fields) {
  const auto value = [&](Field field, int otherwise) {
    return fields[field] < 0 ? otherwise : static_cast<int>(fields[field]);
  };
  // Two digits mean the year that is nearest to 2020.
  const int year = value(Year, fields[ShortYear] < 0 ? 1 : (value(ShortYear, 0) + 30) % 100 + 1970);
  const chrono::year_month_day date = chrono::year(year) / value(Month, 1) / value(Day, 1);
  const bool by_halves = fields[ClockHour] >= 0 || fields[HalfOfDay] >= 0;
  const int shown = value(Hour, value(ClockHour, by_halves ? 12 : 0));
  if (year < 1 || !date.ok() || (by_halves ? shown < 1 || shown > 12 : shown > 23) ||
      fields[Minute] > 59 || fields[Second] > 59) {
    return std::nullopt;
  }
  const int64_t hour = by_halves ? shown % 12 + (value(HalfOfDay, 1) - 1) * 12 : shown;
  return chrono::sys_days(date).time_since_epoch().count() * kMicrosPerDay +
         ((hour * 60 + value(Minute, 0)) * 60 + value(Second, 0)) * kMicrosPerSecond +
         value(Microsecond, value(Millisecond, 0) * 1000);
}

void skip_spaces(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
}

bool read_token(std::string_view& text, const Token& token, Fields& fields) {
  if (token.pattern == nullptr) {
    // One separator is as good as another, and may be missing.
    if (!take_in_any_case(text, token.text) && !text.empty() && !is_digit(text[0]) &&
        !is_letter(text[0])) {
      text.remove_prefix(1);
    }
    return true;
  }
  skip_spaces(text);
  if (text.empty()) {
    return true;
  }
  const std::optional<int> value = read_field(text, *token.pattern);
  fields[token.pattern->field] = value.value_or(-1);
  return value.has_value();
}

StringView write_fields(StringArena& arena, const Fields& fields, std::string_view format,
                        bool& failed) {
  const auto is_lacking = [&](const Pattern& pattern) {
    const bool names_month = pattern.field == Month && !pattern.names.empty();
    return fields[names_month ? DayOfYear : pattern.field] == kAbsent;
  };
  std::string out;
  while (!format.empty()) {
    const std::optional<Token> token = next_token(format);
    if (!token || (token->pattern != nullptr && is_lacking(*token->pattern))) {
      failed = true;
      return {};
    }
    if (token->pattern != nullptr) {
      write_field(out, *token, fields[token->pattern->field]);
    } else {
      out += token->text;
    }
  }
  failed = false;
  return arena.keep(StringView(out));
}

}  // namespace

StringView write(StringArena& arena, int64_t micros, std::string_view format,
                 bool& failed) noexcept {
  return write_fields(arena, fields_of(micros), format, failed);
}

StringView write(StringArena& arena, const Interval& interval, std::string_view format,
                 bool& failed) noexcept {
  return write_fields(arena, fields_of(interval), format, failed);
}

int64_t read(std::string_view text, std::string_view format, bool& failed) noexcept {
  Fields fields;
  fields.fill(-1);
  failed = false;
  // Only a field that follows at once may take the rest of a number.
  const auto within_number = [&, start = text.data()] {
    return text.data() != start && is_digit(text.data()[-1]) && !text.empty() && is_digit(text[0]);
  };
  while (!format.empty() && !failed) {
    const std::optional<Token> token = next_token(format);
    failed = !token || (token->pattern == nullptr && within_number()) ||
             !read_token(text, *token, fields);
  }
  // What is left may be a time of day, but not more digits of the last field.
  failed = failed || (!text.empty() && is_digit(text.front()));
  const std::optional<int64_t> micros = failed ? std::nullopt : timestamp_of(fields);
  failed = !micros;
  return micros.value_or(0);
}

}  // namespace crosswind::date_format
