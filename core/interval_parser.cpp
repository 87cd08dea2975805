#include "core/interval_parser.h"

#include <array>
#include <utility>

#include "core/scanning.h"
#include "core/text.h"

namespace crosswind {
namespace {

using namespace scanning;

enum Field : uint8_t { Months, Days, Micros };

struct Unit {
  std::array<std::string_view, 5> names;
  Field field;
  int64_t size;
};

constexpr Unit kUnits[] = {
    {{"millennium", "millennia", "millenniums", "mil", "mils"}, Months, 12'000},
    {{"century", "centuries", "cent", "c"}, Months, 1200},
    {{"decade", "decades", "dec", "decs"}, Months, 120},
    {{"year", "years", "yr", "yrs", "y"}, Months, 12},
    {{"month", "months", "mon", "mons"}, Months, 1},
    {{"week", "weeks", "w"}, Days, 7},
    {{"day", "days", "d"}, Days, 1},
    {{"hour", "hours", "hr", "hrs", "h"}, Micros, kMicrosPerHour},
    {{"minute", "minutes", "min", "mins", "m"}, Micros, kMicrosPerMinute},
    {{"second", "seconds", "sec", "secs", "s"}, Micros, kMicrosPerSecond},
    {{"millisecond", "milliseconds", "msec", "msecs", "ms"}, Micros, 1000},
    {{"microsecond", "microseconds", "usec", "usecs", "us"}, Micros, 1},
};

// Amounts count units of its last digit.
constexpr Type kAmount{TypeId::Decimal, kMaxDecimalDigits, 18};
constexpr Int128 kOne = power_of_ten(kAmount.scale);

const Unit* find_unit(std::string_view word) {
  return std::ranges::find_if(kUnits, [&](const Unit& unit) {
    return std::ranges::any_of(unit.names, [&](std::string_view name) {
      return !word.empty() && equal_in_any_case(name, word);
    });
  });
}

template <class Predicate>
std::string_view take_while(std::string_view& text, Predicate predicate) {
  const std::string_view run(text.begin(), std::ranges::find_if_not(text, predicate));
  text.remove_prefix(run.size());
  return run;
}

bool take_amount(std::string_view& text, Int128& amount) {
  return parse_stored(kAmount, take_while(text, [](char c) { return is_digit(c) || c == '.'; }),
                      amount);
}

bool take_below(std::string_view& text, int limit, Int128& amount) {
  return take_amount(text, amount) && amount < limit * kOne;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  std::optional<Interval> parse() {
    const bool valid = take(text_, 'P') ? iso_fields() : plain_fields();
    const int sign = take_in_any_case(text_, "ago") ? -1 : 1;
    return valid && seen_ != 0 && text_.empty()
               ? Interval::of(sign * totals_[Months], sign * totals_[Days], sign * totals_[Micros])
               : std::nullopt;
  }

 private:
  void skip_spaces() {
    take_while(text_, [](char letter) { return letter == ' ' || letter == '\t' || letter == ','; });
  }

  bool plain_fields() {
    take(text_, '@');
    for (skip_spaces(); !text_.empty() && !is_letter(text_.front()); skip_spaces()) {
      if (!plain_field()) {
        return false;
      }
    }
    return true;
  }

  bool plain_field() {
    const int sign = take_sign(text_);
    skip_spaces();
    Int128 amount = 0;
    if (!take_amount(text_, amount)) {
      return false;
    }
    if (amount % kOne == 0 && take(text_, ':')) {
      return clock(sign, amount);
    }
    if (Int128 months = 0; amount % kOne == 0 && take(text_, '-')) {
      return take_below(text_, 12, months) && add(sign * amount, "year") &&
             add(sign * months, "month");
    }
    skip_spaces();
    std::string_view unit = take_while(text_, is_letter);
    if (unit.empty()) {
      // A bare number counts seconds, or days if a time of day follows.
      const size_t after_digits = text_.find_first_not_of("+-0123456789");
      const bool before_clock = after_digits < text_.size() && text_[after_digits] == ':';
      unit = text_.empty() ? "second" : (before_clock ? "day" : "");
    }
    return add(sign * amount, unit);
  }

  // The rest of H:MM[:SS], or of MM:SS if that has a fraction.
  bool clock(int sign, Int128 hours) {
    Int128 minutes = 0;
    Int128 seconds = 0;
    if (!take_below(text_, 60, minutes) || (take(text_, ':') && !take_below(text_, 61, seconds))) {
      return false;
    }
    if (minutes % kOne != 0) {
      if (seconds != 0) {
        return false;
      }
      seconds = std::exchange(minutes, std::exchange(hours, 0));
    }
    return add(sign * hours, "hour") && add(sign * minutes, "minute") &&
           add(sign * seconds, "second");
  }

  bool iso_fields() {
    bool in_time = false;
    while (!text_.empty()) {
      in_time = in_time || take(text_, 'T');
      const int sign = take_sign(text_);
      Int128 amount = 0;
      if (!take_amount(text_, amount) || text_.empty() ||
          std::string_view(in_time ? "HMS" : "YMWD").find(text_[0]) == std::string_view::npos ||
          !add(sign * amount, text_[0] == 'M' && !in_time ? "month" : text_.substr(0, 1))) {
        return false;
      }
      text_.remove_prefix(1);
    }
    return true;
  }

  bool add(Int128 amount, std::string_view name) {
    const Unit* unit = find_unit(name);
    const uint32_t bit = 1U << (unit - kUnits);
    if (unit == std::end(kUnits) || (seen_ & bit) != 0) {
      return false;
    }
    seen_ |= bit;
    totals_[unit->field] += amount / kOne * unit->size;
    // Years and longer units round to whole months.
    const int last = unit->field == Months && unit->size > 1 ? Months : Micros;
    Int128 fraction = amount % kOne * unit->size;
    for (int field = unit->field; field < last; ++field) {
      totals_[field] += fraction / kOne;
      fraction = fraction % kOne * (field == Months ? Interval::kDaysPerMonth : kMicrosPerDay);
    }
    const Int128 half = kOne / 2 - (last == Micros ? 1 : 0);  // Half a microsecond is dropped.
    totals_[last] += (fraction + (fraction < 0 ? -half : half)) / kOne;
    return true;
  }

  std::string_view text_;
  Int128 totals_[3] = {};
  uint32_t seen_ = 0;  // A bit for each unit.
};

}  // namespace

std::optional<Interval> parse_interval(std::string_view text) { return Parser(trim(text)).parse(); }

}  // namespace crosswind
