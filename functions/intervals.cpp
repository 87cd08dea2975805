#include "functions/intervals.h"

#include <chrono>
#include <cmath>

namespace crosswind::intervals {
namespace {

namespace chrono = std::chrono;

// A third of a month must be 10 days, and not 9.999999999999998.
double without_noise(double amount) { return std::nearbyint(amount * 1e6) / 1e6; }

chrono::year_month_day date_of(int64_t micros) {
  return chrono::sys_days(chrono::days(day_of(micros)));
}

int day_number(chrono::day day) { return static_cast<int>(static_cast<unsigned>(day)); }

}  // namespace

std::optional<Interval> from_fractions(double months, double days, double micros) noexcept {
  constexpr double kSecondsPerDay = 86'400;
  constexpr double kFarOutOfRange = 1e30;
  if (!(std::abs(months) + std::abs(days) + std::abs(micros) < kFarOutOfRange)) {
    return std::nullopt;
  }
  const double more_days = without_noise((months - std::trunc(months)) * Interval::kDaysPerMonth);
  const double seconds =
      without_noise((days - std::trunc(days) + more_days - std::trunc(more_days)) * kSecondsPerDay);
  const double all_days =
      std::trunc(days) + std::trunc(more_days) + std::trunc(seconds / kSecondsPerDay);
  const double all_micros = micros + std::fmod(seconds, kSecondsPerDay) * kMicrosPerSecond;
  return Interval::of(static_cast<Int128>(months), static_cast<Int128>(all_days),
                      static_cast<Int128>(std::nearbyint(all_micros)));
}

// A subtraction by columns. The month that it borrows is as long as that of the earlier date.
Interval age(int64_t to, int64_t from) noexcept {
  const int sign = to < from ? -1 : 1;
  if (to < from) {
    std::swap(to, from);
  }
  const chrono::year_month_day first = date_of(from);
  const chrono::year_month_day last = date_of(to);
  auto months =
      static_cast<int32_t>((last.year() / last.month() - first.year() / first.month()).count());
  int32_t days = day_number(last.day()) - day_number(first.day());
  int64_t micros = time_of_day(to) - time_of_day(from);
  if (micros < 0) {
    micros += kMicrosPerDay;
    --days;
  }
  if (days < 0) {
    days += day_number((first.year() / first.month() / chrono::last).day());
    --months;
  }
  return {sign * months, sign * days, sign * micros};
}

}  // namespace crosswind::intervals
