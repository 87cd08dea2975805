// A number of about 105 bits, as the sum of two doubles (Dekker, "A floating-point technique for
// extending the available precision"; the bounds are in Joldes, Muller and Popescu, "Tight and
// rigorous error bounds for basic building blocks of double-word arithmetic").
//
// It lets variances come from plain sums, which merge. For 1e9 + 1, 1e9 + 2 and 1e9 + 3, the sum of
// squares is 3e18 + 12e9 + 14, and the variance lies in the last two digits, which a double lacks.
#pragma once

#include <bit>
#include <cmath>

#include "core/type.h"

namespace crosswind {

// A wide number travels as the bits of a value of this type. Zero is zero.
inline constexpr Type kPackedWideNumber{TypeId::Decimal, kMaxDecimalDigits, 0};

struct WideNumber {
  double high = 0;
  double low = 0;  // What rounding took from `high`.

  // Both are exact.
  static WideNumber sum(double a, double b) {
    const double rounded = a + b;
    const double b_part = rounded - a;
    return {rounded, (a - (rounded - b_part)) + (b - b_part)};
  }
  static WideNumber product(double a, double b) { return {a * b, std::fma(a, b, -(a * b))}; }

  // The last bit of `low` goes, so that the rest stays within 38 digits.
  Int128 packed() const {
    return (Int128{std::bit_cast<int64_t>(high)} << 63) | (std::bit_cast<uint64_t>(low) >> 1);
  }
  static WideNumber unpacked(Int128 bits) {
    return {std::bit_cast<double>(static_cast<int64_t>(bits >> 63)),
            std::bit_cast<double>(static_cast<uint64_t>(bits) << 1)};
  }

  friend WideNumber operator+(WideNumber a, WideNumber b) {
    const WideNumber highs = sum(a.high, b.high);
    const WideNumber lows = sum(a.low, b.low);
    const WideNumber most = renormalized(highs.high, highs.low + lows.high);
    return renormalized(most.high, most.low + lows.low);
  }

 private:
  static WideNumber renormalized(double larger, double smaller) {
    const double rounded = larger + smaller;
    return {rounded, smaller - (rounded - larger)};
  }
};

}  // namespace crosswind
