#include <cmath>

#include "functions/define_primitive.h"
#include "functions/operator_primitives.h"

namespace crosswind {
namespace body {

template <class T>
T add(T a, T b) {
  return a + b;
}

template <class T>
T subtract(T a, T b) {
  return a - b;
}

template <class T>
T multiply(T a, T b) {
  return a * b;
}

template <class T>
std::conditional_t<sizeof(T) == 4, int64_t, Int128> multiply_wide(T a, T b) {
  return static_cast<decltype(multiply_wide(a, b))>(a) * b;
}

inline Int128 add_checked(Int128 a, Int128 b, bool& failed) {
  failed = __builtin_add_overflow(a, b, &a);
  return failed ? 0 : a;
}

inline Int128 subtract_checked(Int128 a, Int128 b, bool& failed) {
  failed = __builtin_sub_overflow(a, b, &a);
  return failed ? 0 : a;
}

inline Int128 multiply_checked(Int128 a, Int128 b, bool& failed) {
  failed = __builtin_mul_overflow(a, b, &a);
  return failed ? 0 : a;
}

// Past every DECIMAL on overflow, which keeps comparisons right.
inline Int128 multiply_saturating(Int128 value, Int128 positive) {
  constexpr Int128 kBeyond = power_of_ten(kMaxDecimalDigits);
  Int128 product = 0;
  if (__builtin_mul_overflow(value, positive, &product) || product > kBeyond ||
      product < -kBeyond) {
    return value < 0 ? -kBeyond : kBeyond;
  }
  return product;
}

template <class T>
T divide(T a, T b, bool& failed) {
  failed = b == 0;
  return failed ? 0 : a / b;
}

template <class T>
T modulo(T a, T b, bool& failed) {
  failed = b == 0;
  if constexpr (std::is_same_v<T, double>) {
    return failed ? 0 : std::fmod(a, b);
  } else {
    // The least integer modulo -1 traps.
    return failed || b == -1 ? 0 : a % b;
  }
}

template <class T>
T divide_rounding(T value, T positive) {
  const T remainder = value % positive;
  const T half = positive / 2 + positive % 2;
  return value / positive + (remainder >= half ? 1 : 0) - (remainder <= -half ? 1 : 0);
}

template <class T>
T within(T value, T min, T max, bool& failed) {
  failed = value < min || value > max;
  return failed ? 0 : value;
}

inline double finite(double result, double a, double b, bool& failed) {
  failed = std::isinf(result) && !std::isinf(a) && !std::isinf(b);
  return failed ? 0 : result;
}

}  // namespace body

namespace primitives {

const Primitive& add(Physical physical) { return PRIMITIVE_FOR(physical, body::add, NUMBER_TYPES); }
const Primitive& subtract(Physical physical) {
  return PRIMITIVE_FOR(physical, body::subtract, NUMBER_TYPES);
}
const Primitive& multiply(Physical physical) {
  return PRIMITIVE_FOR(physical, body::multiply, NUMBER_TYPES);
}
const Primitive& multiply_wide(Physical from) {
  return PRIMITIVE_FOR(from, body::multiply_wide, int32_t, int64_t);
}
const Primitive& multiply_saturating() { return primitive<body::multiply_saturating>(); }
const Primitive& add_checked() { return primitive<body::add_checked>(); }
const Primitive& subtract_checked() { return primitive<body::subtract_checked>(); }
const Primitive& multiply_checked() { return primitive<body::multiply_checked>(); }
const Primitive& divide(Physical physical) {
  return PRIMITIVE_FOR(physical, body::divide, NUMBER_TYPES);
}
const Primitive& modulo(Physical physical) {
  return PRIMITIVE_FOR(physical, body::modulo, NUMBER_TYPES);
}
const Primitive& divide_rounding(Physical physical) {
  return PRIMITIVE_FOR(physical, body::divide_rounding, INTEGER_TYPES);
}
const Primitive& within(Physical physical) {
  return PRIMITIVE_FOR(physical, body::within, INTEGER_TYPES);
}
const Primitive& finite() { return primitive<body::finite>(); }

}  // namespace primitives
}  // namespace crosswind
