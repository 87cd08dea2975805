#include "storage/csv_spelling.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "core/scanning.h"
#include "core/text.h"

namespace crosswind {
namespace {

using enum ImportFile::DateOrder;
using scanning::take_digits;

bool take(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  text.remove_prefix(found ? prefix.size() : 0);
  return found;
}

// What follows a date, on the 24-hour clock. A final Z says UTC, which is how instants are kept.
std::string respell_time(const char* text) {
  for (const char* format : {" %I:%M:%S %p", " %I:%M %p"}) {
    std::tm time{};
    if (const char* end = strptime(text, format, &time); end != nullptr && *end == '\0') {
      return fmt::format(" {:02}:{:02}:{:02}", time.tm_hour, time.tm_min, time.tm_sec);
    }
  }
  const std::string_view rest(text);
  return std::string(rest.substr(0, rest.size() - (rest.ends_with('Z') ? 1 : 0)));
}

bool is_value(std::string_view text, Type type) {
  double real = 0;
  Int128 stored = 0;
  return type.is_float() ? parse_double(text, real, type) : parse_stored(type, text, stored);
}

}  // namespace

std::optional<std::string> respell_date(std::string_view text, ImportFile::DateOrder order) {
  constexpr size_t kLongest = 48;
  if (text.size() > kLongest || text.find('\0') != std::string_view::npos) {
    return std::nullopt;
  }
  const std::string terminated(without_spaces(text));
  for (const char* format :
       {"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", order == DayFirst ? "%d/%m/%Y" : "%m/%d/%Y",
        order == DayFirst ? "%d-%m-%Y" : "%m-%d-%Y", "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y",
        "%b %d, %Y", "%b %d %Y"}) {
    std::tm date{};
    const char* rest = strptime(terminated.c_str(), format, &date);
    const std::string year = fmt::format("{:04}", date.tm_year + 1900);
    // Two digits do not tell the century.
    if (rest == nullptr ||
        std::string_view(terminated.c_str(), rest).find(year) == std::string::npos) {
      continue;
    }
    std::string spelled =
        fmt::format("{}-{:02}-{:02}{}", year, date.tm_mon + 1, date.tm_mday, respell_time(rest));
    return is_value(spelled, kTimestamp) ? std::optional(std::move(spelled)) : std::nullopt;
  }
  return std::nullopt;
}

std::optional<ImportFile::DateOrder> date_order_shown(std::string_view text) {
  const bool day_first = respell_date(text, DayFirst).has_value();
  if (day_first == respell_date(text, MonthFirst).has_value()) {
    return std::nullopt;
  }
  return day_first ? DayFirst : MonthFirst;
}

std::optional<std::string> respell_number(std::string_view text, std::optional<char> separator) {
  text = without_spaces(text);
  const bool comma = separator == ',';
  std::string spelled = take(text, "-") || take(text, "\u2212") ? "-" : take(text, "+") ? "+" : "";
  const std::string_view leading = take_digits(text);
  spelled += leading;
  size_t groups = 0;
  for (; take(text, comma ? "." : ",") || take(text, "\u00A0") || take(text, "\u202F"); ++groups) {
    const std::string_view group = take_digits(text);
    if (group.size() != 3 || leading.empty() || leading.size() > 3 || leading[0] == '0') {
      return std::nullopt;
    }
    spelled += group;
  }
  if (take(text, comma ? "," : ".")) {
    spelled += '.';
  } else if (groups == 1 && !separator) {
    return std::nullopt;
  }
  spelled += text;  // The fraction and the exponent, or a word such as NaN.
  return is_value(spelled, kDouble) ? std::optional(std::move(spelled)) : std::nullopt;
}

std::optional<char> decimal_separator_shown(std::string_view text) {
  const bool point = respell_number(text, '.').has_value();
  if (point == respell_number(text, ',').has_value()) {
    return std::nullopt;
  }
  return point ? '.' : ',';
}

bool could_be_value(std::string_view text, Type type) {
  if (type == kVarchar || is_value(text, type)) {
    return true;
  }
  if (type.is_temporal()) {
    return respell_date(text, DayFirst) || respell_date(text, MonthFirst);
  }
  const auto fits = [&](char separator) {
    return is_value(respell_number(text, separator).value_or(""), type);
  };
  return type.is_number() && (fits('.') || fits(','));
}

bool looks_like_formula(std::string_view text) {
  const size_t first = text.find_first_not_of('\'');
  return first != std::string_view::npos && text.find_first_of("=+-@\t\r") == first;
}

std::string_view without_spaces(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

}  // namespace crosswind
