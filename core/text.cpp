#include "core/text.h"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>

#include "core/calendar.h"

namespace crosswind {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

// The take_ functions consume what they match from the front of the text.
bool take(std::string_view& text, char letter) {
  const bool found = text.starts_with(letter);
  text.remove_prefix(found ? 1 : 0);
  return found;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::find_if_not(text.begin(), text.end(), is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

bool take_number(std::string_view& text, size_t min_digits, size_t max_digits, int& number) {
  const std::string_view digits = take_digits(text);
  return digits.size() >= min_digits && digits.size() <= max_digits &&
         std::from_chars(digits.begin(), digits.end(), number).ec == std::errc{};
}

int take_sign(std::string_view& text) { return !take(text, '+') && take(text, '-') ? -1 : 1; }

// The first `count` digits of whole followed by fraction, rounded on the next.
bool leading_digits(std::string_view whole, std::string_view fraction, int64_t count, Int128& out) {
  const auto digit = [&](size_t i) {
    if (i < whole.size()) {
      return whole[i] - '0';
    }
    return i - whole.size() < fraction.size() ? fraction[i - whole.size()] - '0' : 0;
  };
  constexpr Int128 kFull = power_of_ten(kMaxDecimalDigits - 1);
  out = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (out >= kFull) {
      return false;
    }
    out = out * 10 + digit(i);
  }
  out += count >= 0 && digit(count) >= 5 ? 1 : 0;
  return true;
}

bool parse_number(Type type, std::string_view text, Int128& stored) {
  const int sign = take_sign(text);
  const std::string_view whole = take_digits(text);
  std::string_view fraction;
  int exponent = 0;
  if (type.id == TypeId::Decimal) {
    fraction = take(text, '.') ? take_digits(text) : "";
    if (take(text, 'e') || take(text, 'E')) {
      const int exponent_sign = take_sign(text);
      if (!take_number(text, 1, 4, exponent)) {
        return false;
      }
      exponent *= exponent_sign;
    }
  }
  if (!text.empty() || (whole.empty() && fraction.empty()) ||
      !leading_digits(whole, fraction, std::ssize(whole) + exponent + type.scale, stored)) {
    return false;
  }
  stored *= sign;
  return true;
}

bool parse_boolean(std::string_view text, Int128& stored) {
  constexpr std::string_view kFalseThenTrue[] = {"false", "f", "no",  "n", "off", "0",
                                                 "true",  "t", "yes", "y", "on",  "1"};
  const auto* word = std::ranges::find_if(kFalseThenTrue, [&](std::string_view candidate) {
    return candidate.size() == text.size() &&
           strncasecmp(candidate.data(), text.data(), text.size()) == 0;
  });
  stored = word - kFalseThenTrue >= 6 ? 1 : 0;
  return word != std::end(kFalseThenTrue);
}

bool parse_time_of_day(std::string_view text, Int128& micros) {
  int hour = 0;
  int minute = 0;
  int second = 0;
  if (!take_number(text, 1, 2, hour) || !take(text, ':') || !take_number(text, 2, 2, minute) ||
      (take(text, ':') && !take_number(text, 2, 2, second))) {
    return false;
  }
  leading_digits("", take(text, '.') ? take_digits(text) : "", 6, micros);
  micros += ((hour * 60 + minute) * 60 + second) * kMicrosPerSecond;
  return text.empty() && hour < 24 && minute < 60 && second < 60;
}

// YYYY-MM-DD, then optionally a time of day, which a DATE drops.
bool parse_temporal(Type type, std::string_view text, Int128& stored) {
  int year = 0;
  int month = 0;
  int day = 0;
  Int128 micros = 0;
  const auto separator = [&] { return take(text, '-') || take(text, '/'); };
  if (!take_number(text, 4, 4, year) || !separator() || !take_number(text, 1, 2, month) ||
      !separator() || !take_number(text, 1, 2, day)) {
    return false;
  }
  if (!text.empty() && !((take(text, ' ') || take(text, 'T')) && parse_time_of_day(text, micros))) {
    return false;
  }
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
  stored = std::chrono::sys_days(date).time_since_epoch().count();
  if (type == kTimestamp) {
    stored = stored * kMicrosPerDay + micros;
  }
  return date.ok();
}

char* format_date(int32_t days, char* out) {
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
  return fmt::format_to(out, "{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                        static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

char* format_timestamp(int64_t micros, char* out) {
  const int64_t time = micros - day_of(micros) * kMicrosPerDay;
  const int64_t seconds = time / kMicrosPerSecond;
  out = fmt::format_to(format_date(day_of(micros), out), " {:02}:{:02}:{:02}.{:06}", seconds / 3600,
                       seconds / 60 % 60, seconds % 60, time % kMicrosPerSecond);
  while (out[-1] == '0') {
    --out;
  }
  return out[-1] == '.' ? out - 1 : out;
}

char* format_number(Int128 stored, int scale, char* out) {
  if (scale == 0) {
    return fmt::format_to(out, "{}", stored);
  }
  const Int128 magnitude = stored < 0 ? -stored : stored;
  const Int128 unit = power_of_ten(scale);
  return fmt::format_to(out, "{}{}.{:0{}}", stored < 0 ? "-" : "", magnitude / unit,
                        magnitude % unit, scale);
}

}  // namespace

bool parse_stored(Type type, std::string_view text, Int128& stored) {
  text = trim(text);
  if (type == kBoolean) {
    return parse_boolean(text, stored);
  }
  const auto parse = type.is_temporal() ? parse_temporal : parse_number;
  return parse(type, text, stored) && type.range().contains(stored);
}

bool parse_double(std::string_view text, double& value, Type type) {
  text = trim(text);
  if (!text.starts_with("+-")) {
    take(text, '+');
  }
  // Rounding to a double first could round a float the wrong way.
  const auto parse = [&](auto number) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    value = number;
    return error == std::errc{} && end == text.end();
  };
  return type == kReal ? parse(0.0F) : parse(0.0);
}

std::string_view format_stored(Type type, Int128 stored, TextBuffer& buffer) {
  char* out = buffer.data();
  switch (type.id) {
    case TypeId::Boolean:
      return stored != 0 ? "true" : "false";
    case TypeId::Date:
      return {out, format_date(static_cast<int32_t>(stored), out)};
    case TypeId::Timestamp:
      return {out, format_timestamp(static_cast<int64_t>(stored), out)};
    default:
      return {out, format_number(stored, type.scale, out)};
  }
}

std::string_view format_double(double value, TextBuffer& buffer, Type type) {
  if (std::isnan(value)) {
    return "NaN";
  }
  if (std::isinf(value)) {
    return value < 0 ? "-Infinity" : "Infinity";
  }
  // The shortest text that reads back the same, in the notation that PostgreSQL picks.
  const auto format = [&]<class T>(T number, T fixed_from, T fixed_below) -> std::string_view {
    const T size = std::abs(number);
    const bool fixed = size == 0 || (size >= fixed_from && size < fixed_below);
    const auto notation = fixed ? std::chars_format::fixed : std::chars_format::scientific;
    return {buffer.data(), std::to_chars(buffer.begin(), buffer.end(), number, notation).ptr};
  };
  return type == kReal ? format(static_cast<float>(value), 1e-4F, 1e6F) : format(value, 1e-4, 1e15);
}

}  // namespace crosswind
