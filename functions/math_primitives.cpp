#include <cmath>
#include <numbers>
#include <numeric>

#include "functions/define_primitive.h"
#include "functions/function_groups.h"
#include "functions/wide_number.h"

namespace crosswind {
namespace body {

inline double abs(double x) { return std::abs(x); }
inline double floor(double x) { return std::floor(x); }
inline double ceil(double x) { return std::ceil(x); }
inline double round(double x) { return std::nearbyint(x); }
inline double trunc(double x) { return std::trunc(x); }

inline double sqrt(double x, bool& failed) {
  failed = x < 0;
  return failed ? 0 : std::sqrt(x);
}

inline double ln(double x, bool& failed) {
  failed = x <= 0;
  return failed ? 0 : std::log(x);
}

inline double exp(double x, bool& failed) {
  const double result = std::exp(x);
  failed = std::isinf(result) && !std::isinf(x);
  return failed ? 0 : result;
}

inline double power(double base, double exponent, bool& failed) {
  const double result = std::pow(base, exponent);
  failed = !std::isfinite(result) && std::isfinite(base) && std::isfinite(exponent);
  return failed ? 0 : result;
}

inline double log10(double x, bool& failed) {
  failed = x <= 0;
  return failed ? 0 : std::log10(x);
}

// The wider type makes log(10, 1000) and cbrt(27) exactly 3.
inline double log(double base, double x, bool& failed) {
  failed = x <= 0 || base <= 0 || base == 1;
  return failed ? 0 : static_cast<double>(logl(x) / logl(base));
}

inline double cbrt(double x) { return static_cast<double>(cbrtl(x)); }
inline double degrees(double x) { return x / (std::numbers::pi / 180); }
inline double radians(double x) { return x * (std::numbers::pi / 180); }
inline double cot(double x) { return 1 / std::tan(x); }
inline double atan2(double y, double x) { return std::atan2(y, x); }

// A function of the C library, which fails where it makes NaN of a number.
template <double (*Function)(double)>
double where_defined(double x, bool& failed) {
  const double result = Function(x);
  failed = std::isnan(result) && !std::isnan(x);
  return failed ? 0 : result;
}

template <class Integer>
Integer fitted(Int128 value, bool& failed) {
  failed = value > std::numeric_limits<Integer>::max();
  return failed ? 0 : static_cast<Integer>(value);
}

inline uint64_t magnitude(int64_t x) { return x < 0 ? -static_cast<uint64_t>(x) : x; }

template <class Integer>
Integer gcd(Integer a, Integer b, bool& failed) {
  return fitted<Integer>(std::gcd(magnitude(a), magnitude(b)), failed);
}

template <class Integer>
Integer lcm(Integer a, Integer b, bool& failed) {
  const uint64_t shared = std::max<uint64_t>(std::gcd(magnitude(a), magnitude(b)), 1);
  return fitted<Integer>(Int128{magnitude(a) / shared} * magnitude(b), failed);
}

// Buckets count from 1 at `first`. Before it is bucket 0, and from `last` on is `count + 1`.
inline int32_t width_bucket(double x, double first, double last, int32_t count, bool& failed) {
  failed = count <= 0 || first == last || std::isnan(x) || !std::isfinite(last - first);
  if (failed || (first < last ? x < first : x > first)) {
    return 0;
  }
  if (first < last ? x >= last : x <= last) {
    return fitted<int32_t>(Int128{count} + 1, failed);
  }
  return static_cast<int32_t>(std::min(count * (x - first) / (last - first), count - 1.0)) + 1;
}

inline Int128 wide_product(double a, double b, bool& failed) {
  const WideNumber product = WideNumber::product(a, b);
  failed = std::isinf(product.high) && std::isfinite(a) && std::isfinite(b);
  return failed ? 0 : product.packed();
}

// The sum of (x - mean x) * (y - mean y), from the count and the wide sums of x, y and x * y.
inline double comoment(double count, Int128 sum_x, Int128 sum_y, Int128 sum_xy, bool& failed) {
  const WideNumber x = WideNumber::unpacked(sum_x);
  const WideNumber y = WideNumber::unpacked(sum_y);
  const WideNumber xy = WideNumber::unpacked(sum_xy);
  // The two largest terms cancel before any small one is rounded into them.
  constexpr auto kTimes = WideNumber::product;
  const WideNumber scaled = kTimes(count, xy.high) + kTimes(-x.high, y.high) +
                            kTimes(count, xy.low) + kTimes(-x.high, y.low) +
                            kTimes(-x.low, y.high) + kTimes(-x.low, y.low);
  failed = !std::isfinite(scaled.high) && std::isfinite(xy.high);
  return failed ? 0 : scaled.high / count;
}

}  // namespace body

namespace {

template <double (*Function)(double)>
ScalarFunction of_double(std::string_view name) {
  return {name,
          {kDouble},
          kDouble,
          &primitive<body::where_defined<Function>>(),
          "a trigonometric function is undefined for its argument"};
}

}  // namespace

std::vector<ScalarFunction> math_functions() {
  constexpr std::string_view kNoLogarithm = "logarithm of a number that is not positive";
  constexpr std::string_view kTooLarge = "gcd or lcm is out of range";
  constexpr std::string_view kMomentTooLarge = "a statistical aggregate is out of range for DOUBLE";
  constexpr Type kWide = kPackedWideNumber;
  return {
      {"abs", {kDouble}, kDouble, &primitive<body::abs>()},
      {"floor", {kDouble}, kDouble, &primitive<body::floor>()},
      {"ceil", {kDouble}, kDouble, &primitive<body::ceil>()},
      {"round", {kDouble}, kDouble, &primitive<body::round>()},
      {"trunc", {kDouble}, kDouble, &primitive<body::trunc>()},
      {"sqrt", {kDouble}, kDouble, &primitive<body::sqrt>(), "square root of a negative number"},
      {"ln", {kDouble}, kDouble, &primitive<body::ln>(), kNoLogarithm},
      {"log10", {kDouble}, kDouble, &primitive<body::log10>(), kNoLogarithm},
      {"log", {kDouble}, kDouble, &primitive<body::log10>(), kNoLogarithm},
      {"log",
       {kDouble, kDouble},
       kDouble,
       &primitive<body::log>(),
       "log needs positive numbers, and a base other than 1"},
      {"exp", {kDouble}, kDouble, &primitive<body::exp>(), "exp is out of range for DOUBLE"},
      {"power",
       {kDouble, kDouble},
       kDouble,
       &primitive<body::power>(),
       "power is undefined or out of range for DOUBLE"},
      {"cbrt", {kDouble}, kDouble, &primitive<body::cbrt>()},
      {"degrees", {kDouble}, kDouble, &primitive<body::degrees>()},
      {"radians", {kDouble}, kDouble, &primitive<body::radians>()},
      of_double<std::sin>("sin"),
      of_double<std::cos>("cos"),
      of_double<std::tan>("tan"),
      of_double<body::cot>("cot"),
      of_double<std::asin>("asin"),
      of_double<std::acos>("acos"),
      of_double<std::atan>("atan"),
      of_double<std::sinh>("sinh"),
      of_double<std::cosh>("cosh"),
      of_double<std::tanh>("tanh"),
      {"atan2", {kDouble, kDouble}, kDouble, &primitive<body::atan2>()},
      {"gcd", {kInteger, kInteger}, kInteger, &primitive<body::gcd<int32_t>>(), kTooLarge},
      {"gcd", {kBigInt, kBigInt}, kBigInt, &primitive<body::gcd<int64_t>>(), kTooLarge},
      {"lcm", {kInteger, kInteger}, kInteger, &primitive<body::lcm<int32_t>>(), kTooLarge},
      {"lcm", {kBigInt, kBigInt}, kBigInt, &primitive<body::lcm<int64_t>>(), kTooLarge},
      {"width_bucket",
       {kDouble, kDouble, kDouble, kInteger},
       kInteger,
       &primitive<body::width_bucket>(),
       "width_bucket needs a number, two different finite bounds and a positive count"},
      {"$wide_product",
       {kDouble, kDouble},
       kWide,
       &primitive<body::wide_product>(),
       kMomentTooLarge},
      {"$comoment",
       {kDouble, kWide, kWide, kWide},
       kDouble,
       &primitive<body::comoment>(),
       kMomentTooLarge},
  };
}

}  // namespace crosswind
