// Interval algorithms too long to inline into a primitive. None throws.
#pragma once

#include "core/interval.h"

namespace crosswind::intervals {

// From fields that were multiplied or divided. What is left of a month goes to the days, at 30
// each, and what is left of a day to the time. Nothing if the result is out of range.
std::optional<Interval> from_fractions(double months, double days, double micros) noexcept;

// The difference of two timestamps in calendar months, days and time.
Interval age(int64_t to, int64_t from) noexcept;

}  // namespace crosswind::intervals
