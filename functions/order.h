// SQL's equality and order on physical values. They differ from C++'s only for doubles, where NaN
// equals NaN and is greater than everything else.
#pragma once

#include <cmath>
#include <type_traits>

namespace crosswind {

template <class T>
bool is_equal(T a, T b) {
  if constexpr (std::is_same_v<T, double>) {
    return a == b || (std::isnan(a) && std::isnan(b));
  } else {
    return a == b;
  }
}

template <class T>
bool is_less(T a, T b) {
  if constexpr (std::is_same_v<T, double>) {
    return a < b || (!std::isnan(a) && std::isnan(b));
  } else {
    return a < b;
  }
}

}  // namespace crosswind
