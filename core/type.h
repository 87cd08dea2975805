// SQL types, and the few physical types that carry them.
//
// Everything but REAL, DOUBLE and VARCHAR is an integer: a BOOLEAN is 0 or 1, a DECIMAL counts
// units of its last digit, a DATE days and a TIMESTAMP microseconds since 1970-01-01, and a TIME
// microseconds since midnight. An INTERVAL packs its fields into 128 bits, as core/interval.h says.
// A REAL travels as a double that a float holds exactly: whatever computes one rounds it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace crosswind {

using Int128 = __int128;
using UInt128 = unsigned __int128;

inline constexpr int kMaxDecimalDigits = 38;

constexpr Int128 power_of_ten(int exponent) {
  Int128 power = 1;
  for (int i = 0; i < exponent; ++i) {
    power *= 10;
  }
  return power;
}

// A closed interval that is proven to hold every value. Never an estimate.
struct Range {
  Int128 min = 0;
  Int128 max = 0;

  bool empty() const { return min > max; }
  bool contains(Int128 value) const { return min <= value && value <= max; }
  bool contains(const Range& other) const { return min <= other.min && other.max <= max; }
  // One less than the number of values, so that it cannot overflow.
  UInt128 span() const { return static_cast<UInt128>(max) - static_cast<UInt128>(min); }
  Range hull(const Range& other) const {
    return {min < other.min ? min : other.min, max > other.max ? max : other.max};
  }
  Range intersect(const Range& other) const {
    return {min > other.min ? min : other.min, max < other.max ? max : other.max};
  }
  bool operator==(const Range&) const = default;
};

inline constexpr Range kAnyInt128{-static_cast<Int128>(~UInt128{0} >> 1) - 1,
                                  static_cast<Int128>(~UInt128{0} >> 1)};

inline constexpr Range kExactInDouble{-(Int128{1} << 53), Int128{1} << 53};

// In C++: bool, int32_t, int64_t, Int128, double and StringView. Integers are in order of width.
enum class Physical : uint8_t { Bool, Int32, Int64, Int128, Double, String };

constexpr size_t width_of(Physical physical) {
  constexpr size_t kWidths[] = {1, 4, 8, 16, 8, 16};
  return kWidths[static_cast<size_t>(physical)];
}

// The narrowest of Int32, Int64 and Int128 that holds the range.
Physical narrowest(const Range& range);

// Catalogs store these numbers, so new ones go at the end.
enum class TypeId : uint8_t {
  Boolean,
  SmallInt,
  Integer,
  BigInt,
  Decimal,
  Double,
  Date,
  Timestamp,
  Varchar,
  Real,
  Time,
  Interval
};
inline constexpr TypeId kLastTypeId = TypeId::Interval;

struct Type {
  TypeId id = TypeId::Integer;
  uint8_t precision = 0;  // Of a DECIMAL; zero otherwise.
  uint8_t scale = 0;      // Likewise.

  // Throws unless 1 <= precision <= 38 and 0 <= scale <= precision.
  static Type decimal(int precision, int scale);

  bool is_integer() const { return id >= TypeId::SmallInt && id <= TypeId::BigInt; }
  bool is_exact_number() const { return is_integer() || id == TypeId::Decimal; }
  bool is_float() const { return id == TypeId::Real || id == TypeId::Double; }
  bool is_number() const { return is_exact_number() || is_float(); }
  // A point on the calendar, which a TIME is not.
  bool is_temporal() const { return id == TypeId::Date || id == TypeId::Timestamp; }
  bool stored_as_integer() const { return !is_float() && id != TypeId::Varchar; }

  // The physical type that holds any value. Pipelines use narrower ones where ranges allow.
  Physical physical() const;
  // Every legal value of a type stored as an integer. Dates span the years 1 to 9999, and a
  // TIME may be 24:00:00.
  Range range() const;
  // As SQL spells it.
  std::string to_string() const;

  bool operator==(const Type&) const = default;
};

inline constexpr Type kBoolean{TypeId::Boolean};
inline constexpr Type kSmallInt{TypeId::SmallInt};
inline constexpr Type kInteger{TypeId::Integer};
inline constexpr Type kBigInt{TypeId::BigInt};
inline constexpr Type kReal{TypeId::Real};
inline constexpr Type kDouble{TypeId::Double};
inline constexpr Type kDate{TypeId::Date};
inline constexpr Type kTimestamp{TypeId::Timestamp};
inline constexpr Type kTime{TypeId::Time};
inline constexpr Type kInterval{TypeId::Interval};
inline constexpr Type kVarchar{TypeId::Varchar};

}  // namespace crosswind
