// An INTERVAL: months, days and microseconds, each with its own sign, as in PostgreSQL.
//
// Its length counts a month as 30 days and a day as 24 hours. SQL compares lengths, so '1 month'
// equals '30 days', though the two print differently and move a date differently. The stored
// integer has the length in its high bits, and below it what tells the fields apart:
//
//   70 bits: length in microseconds | 26 bits: months | 32 bits: days
//
// Stored integers therefore sort by length, and are equal only if all fields are. The binder turns
// SQL's equality into one of lengths; everything below it sees plain integers.
#pragma once

#include <optional>

#include "core/calendar.h"
#include "core/type.h"

namespace crosswind {

struct Interval {
  static constexpr int32_t kDaysPerMonth = 30;
  static constexpr int32_t kMaxMonths = 2'000'000 * 12;
  static constexpr int kMonthBits = 26;
  static constexpr int kFieldBits = kMonthBits + 32;

  // Nothing if a field is out of range.
  static constexpr std::optional<Interval> of(Int128 months, Int128 days, Int128 micros) {
    const Interval interval{static_cast<int32_t>(months), static_cast<int32_t>(days),
                            static_cast<int64_t>(micros)};
    const bool fits = months >= -kMaxMonths && months <= kMaxMonths && interval.days == days &&
                      interval.micros == micros;
    return fits ? std::optional(interval) : std::nullopt;
  }

  static constexpr Interval from_stored(Int128 stored) {
    constexpr int kSpareBits = 32 - kMonthBits;
    Interval interval{static_cast<int32_t>(stored >> 32 << kSpareBits) >> kSpareBits,
                      static_cast<int32_t>(stored)};
    interval.micros = static_cast<int64_t>(length_of(stored) - interval.length());
    return interval;
  }

  static constexpr Int128 length_of(Int128 stored) { return stored >> kFieldBits; }

  constexpr Int128 length() const {
    return (Int128{months} * kDaysPerMonth + days) * kMicrosPerDay + micros;
  }

  constexpr Int128 stored() const {
    const Int128 month_bits = months & ((1 << kMonthBits) - 1);
    return length() << kFieldBits | month_bits << 32 | static_cast<uint32_t>(days);
  }

  int32_t months = 0;
  int32_t days = 0;
  int64_t micros = 0;
};

}  // namespace crosswind
