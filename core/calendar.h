// The units and limits of dates and times. Calendar arithmetic itself is <chrono>'s.
#pragma once

#include <cstdint>

namespace crosswind {

inline constexpr int32_t kFirstDay = -719162;  // 0001-01-01
inline constexpr int32_t kLastDay = 2932896;   // 9999-12-31
inline constexpr int64_t kMicrosPerSecond = 1'000'000;
inline constexpr int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;
inline constexpr int64_t kMicrosPerHour = 60 * kMicrosPerMinute;
inline constexpr int64_t kMicrosPerDay = 24 * kMicrosPerHour;

// The day that a timestamp falls in, also before 1970.
constexpr int32_t day_of(int64_t micros) {
  return static_cast<int32_t>(micros / kMicrosPerDay - (micros % kMicrosPerDay < 0 ? 1 : 0));
}

constexpr int64_t time_of_day(int64_t micros) { return micros - day_of(micros) * kMicrosPerDay; }

}  // namespace crosswind
