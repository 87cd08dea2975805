#include "storage/csv_inference.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/scanning.h"
#include "core/text.h"
#include "storage/csv_spelling.h"
#include "storage/field_import.h"

namespace crosswind {
namespace {

constexpr size_t kNone = std::string_view::npos;

using scanning::is_digit;

std::string significant_digits(std::string_view number) {
  std::string digits(number.substr(0, number.find_first_of("eE")));
  std::erase_if(digits, [](char letter) { return !is_digit(letter); });
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits.erase(0, digits.find_first_not_of('0'));
}

// Whether the nearest double, printed to as many digits, is the same number.
bool fits_double(std::string_view number) {
  constexpr size_t kAlwaysKept = 15;
  if (number.size() <= kAlwaysKept) {
    return true;
  }
  const std::string digits = significant_digits(number);
  double value = 0;
  parse_double(number, value);
  TextBuffer buffer;
  return digits.size() <= kAlwaysKept ||
         digits == significant_digits(format_double(value, buffer)) ||
         digits == significant_digits(fmt::format("{:.{}e}", value, digits.size() - 1));
}

}  // namespace

void TypeEvidence::add(std::string_view text, std::optional<char> decimal_separator) {
  possible_ &= kinds_of(without_spaces(text), decimal_separator);
}

void TypeEvidence::merge(const TypeEvidence& other) {
  possible_ &= other.possible_;
  has_fraction_ |= other.has_fraction_;
  whole_digits_ = std::max(whole_digits_, other.whole_digits_);
  scale_ = std::max(scale_, other.scale_);
}

Type TypeEvidence::type() const {
  const std::pair<Kind, Type> simple[] = {{Boolean, kBoolean},
                                          {BigInt, kBigInt},
                                          {Date, kDate},
                                          {Timestamp, kTimestamp},
                                          {Time, kTime}};
  for (const auto& [kind, type] : simple) {
    if (possible_ != ~0 && (possible_ & kind) != 0) {
      return type;
    }
  }
  if ((possible_ & Double) != 0 && has_fraction_) {
    return kDouble;
  }
  const bool is_decimal =
      possible_ != ~0 && (possible_ & Decimal) != 0 && whole_digits_ + scale_ <= kMaxDecimalDigits;
  return is_decimal ? Type::decimal(kMaxDecimalDigits, static_cast<int>(scale_)) : kVarchar;
}

int TypeEvidence::kinds_of(std::string_view text, std::optional<char> decimal_separator) {
  if ((possible_ & (BigInt | Double | Decimal)) != 0) {
    if (const std::optional<std::string> number = respell_number(text, decimal_separator)) {
      return kinds_of_number(*number);
    }
  }
  if (names_match(text, "true") || names_match(text, "false")) {
    return Boolean;
  }
  // CAST also drops a part of the text that the type lacks, so it is not asked about just any.
  Int128 stored = 0;
  if (text.size() == sizeof "2024-01-31" - 1 && text[4] == '-' &&
      parse_stored(kDate, text, stored)) {
    return Date | Timestamp;
  }
  const auto is_clock = [](std::string_view time) {
    return time.find(':') <= 2 && time.find_first_not_of("0123456789:.") == kNone;
  };
  for (const auto order : {ImportFile::DateOrder::DayFirst, ImportFile::DateOrder::MonthFirst}) {
    if (const std::optional<std::string> date = respell_date(text, order)) {
      const std::string_view time = std::string_view(*date).substr(sizeof "2024-01-31" - 1);
      return time.empty() ? Date | Timestamp : is_clock(time.substr(1)) ? Timestamp : 0;
    }
  }
  return is_clock(text) && std::ranges::count(text, ':') == 2 && parse_stored(kTime, text, stored)
             ? Time
             : 0;
}

int TypeEvidence::kinds_of_number(std::string_view number) {
  const std::string_view magnitude = number.substr(number.find_first_not_of("+-"));
  const size_t whole = std::ranges::find_if_not(magnitude, is_digit) - magnitude.begin();
  const std::string_view rest = magnitude.substr(whole);
  // These are codes and telephone numbers.
  if ((whole > 1 && magnitude[0] == '0') || (number[0] == '+' && rest.empty())) {
    return 0;
  }
  has_fraction_ |= !rest.empty();
  whole_digits_ = std::max(whole_digits_, whole);
  const int as_double = fits_double(number) ? Double : 0;
  if (rest.empty()) {
    Int128 stored = 0;
    return as_double | Decimal | (parse_stored(kBigInt, number, stored) ? BigInt : 0);
  }
  if (rest[0] != '.' || !std::ranges::all_of(rest.substr(1), is_digit)) {
    return as_double;
  }
  scale_ = std::max(scale_, rest.size() - 1);
  return as_double | Decimal;
}

}  // namespace crosswind
