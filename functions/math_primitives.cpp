#include <cmath>

#include "functions/define_primitive.h"
#include "functions/function_groups.h"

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

}  // namespace body

std::vector<ScalarFunction> math_functions() {
  return {
      {"abs", {kDouble}, kDouble, &primitive<body::abs>()},
      {"floor", {kDouble}, kDouble, &primitive<body::floor>()},
      {"ceil", {kDouble}, kDouble, &primitive<body::ceil>()},
      {"round", {kDouble}, kDouble, &primitive<body::round>()},
      {"trunc", {kDouble}, kDouble, &primitive<body::trunc>()},
      {"sqrt", {kDouble}, kDouble, &primitive<body::sqrt>(), "square root of a negative number"},
      {"ln",
       {kDouble},
       kDouble,
       &primitive<body::ln>(),
       "logarithm of a number that is not positive"},
      {"exp", {kDouble}, kDouble, &primitive<body::exp>(), "exp is out of range for DOUBLE"},
      {"power",
       {kDouble, kDouble},
       kDouble,
       &primitive<body::power>(),
       "power is undefined or out of range for DOUBLE"},
  };
}

}  // namespace crosswind
