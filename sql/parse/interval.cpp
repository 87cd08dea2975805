#include "sql/parse/interval.h"

#include <algorithm>

#include "core/calendar.h"
#include "core/text.h"
#include "sql/parse/token_stream.h"

namespace crosswind::sql {
namespace {

// Months, days and microseconds do not convert into each other, so each has its own total.
enum Part : uint8_t { Months, Days, Microseconds };

struct Unit {
  std::string_view name;
  Part part;
  int64_t size;
};

constexpr Unit kUnits[] = {
    {"year", Months, 12},
    {"month", Months, 1},
    {"mon", Months, 1},
    {"week", Days, 7},
    {"day", Days, 1},
    {"hour", Microseconds, 3600 * kMicrosPerSecond},
    {"minute", Microseconds, 60 * kMicrosPerSecond},
    {"min", Microseconds, 60 * kMicrosPerSecond},
    {"second", Microseconds, kMicrosPerSecond},
    {"sec", Microseconds, kMicrosPerSecond},
    {"millisecond", Microseconds, 1000},
    {"microsecond", Microseconds, 1},
};

constexpr Type kAmount{TypeId::Decimal, 24, 6};

const Unit* find_unit(std::string_view word) {
  word.remove_suffix(word.ends_with('s') ? 1 : 0);
  const Unit* found = std::ranges::find(kUnits, word, &Unit::name);
  return found == std::end(kUnits) ? nullptr : found;
}

// Consumes spaces, and then the longest run of the given characters.
std::string_view take(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  const std::string_view run = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(run.size());
  return run;
}

class Totals {
 public:
  // Fails unless the amount is a whole number of the unit's part.
  bool add(std::string_view amount, const Unit* unit) {
    Int128 millionths = 0;
    if (!unit || !parse_stored(kAmount, amount, millionths)) {
      return false;
    }
    millionths *= unit->size;
    Int128& total = totals_[unit->part];
    total += millionths / power_of_ten(kAmount.scale);
    return millionths % power_of_ten(kAmount.scale) == 0 &&
           (unit->part == Microseconds ? kBigInt : kInteger).range().contains(total);
  }

  // [-]H:MM[:SS]
  bool add_time(std::string_view time) {
    const std::string sign(take(time, "+-"));
    for (const std::string_view unit : {"hour", "minute", "second"}) {
      if (!add(sign + std::string(take(time, "0123456789.")), find_unit(unit))) {
        return false;
      }
      if (take(time, ":") != ":") {
        return time.empty();
      }
    }
    return false;
  }

  ast::Interval interval() const {
    return {static_cast<int32_t>(totals_[Months]), static_cast<int32_t>(totals_[Days]),
            static_cast<int64_t>(totals_[Microseconds])};
  }

 private:
  Int128 totals_[3] = {};
};

}  // namespace

bool is_interval_unit(std::string_view word) { return find_unit(word) != nullptr; }

ast::Interval parse_interval(std::string_view text, std::string_view unit) {
  const std::string whole = lower_case(text) + " " + std::string(unit);
  std::string_view rest = whole;
  Totals totals;
  do {
    const std::string_view amount = take(rest, "+-0123456789.:");
    const bool valid =
        amount.find(':') != std::string_view::npos
            ? totals.add_time(amount)
            : totals.add(amount, find_unit(take(rest, "abcdefghijklmnopqrstuvwxyz")));
    if (!valid) {
      throw Error(ErrorKind::Data,
                  "'{}' is not a valid interval: write whole months and days, as in "
                  "'1 year 2 months 3 days 4.5 hours'",
                  text);
    }
  } while (rest.find_first_not_of(' ') != std::string_view::npos);
  return totals.interval();
}

}  // namespace crosswind::sql
