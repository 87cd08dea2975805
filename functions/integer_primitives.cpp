// Functions of whole numbers, and the operators on their bits.
#include <functional>
#include <numeric>

#include "functions/define_primitive.h"
#include "functions/function_groups.h"

namespace crosswind {
namespace body {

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

inline Int128 quotient(Int128 a, Int128 b, bool& failed) {
  failed = b == 0;
  return failed ? 0 : a / b;
}

inline Int128 factorial(int64_t n, bool& failed) {
  constexpr int64_t kLastThatFits = 33;
  failed = n < 0 || n > kLastThatFits;
  Int128 product = failed ? 0 : 1;
  for (int64_t factor = 2; !failed && factor <= n; ++factor) {
    product *= factor;
  }
  return product;
}

template <class Integer, class Operation>
Integer bitwise(Integer a, Integer b) {
  return Operation()(a, b);
}

template <class Integer>
Integer invert(Integer a) {
  return ~a;
}

// As in PostgreSQL on x86, only the low bits of the distance count.
template <class Integer, bool Left>
Integer shift(Integer a, int32_t distance) {
  distance &= sizeof(Integer) * 8 - 1;
  return Left ? a << distance : a >> distance;
}

}  // namespace body

namespace {

template <class Integer>
void add_functions_of(Type type, std::vector<ScalarFunction>& table) {
  using namespace body;
  constexpr std::string_view kTooLarge = "gcd or lcm is out of range";
  table.insert(table.end(),
               {
                   {"gcd", {type, type}, type, &primitive<gcd<Integer>>(), kTooLarge},
                   {"lcm", {type, type}, type, &primitive<lcm<Integer>>(), kTooLarge},
                   {"&", {type, type}, type, &primitive<bitwise<Integer, std::bit_and<>>>()},
                   {"|", {type, type}, type, &primitive<bitwise<Integer, std::bit_or<>>>()},
                   {"#", {type, type}, type, &primitive<bitwise<Integer, std::bit_xor<>>>()},
                   {"~", {type}, type, &primitive<invert<Integer>>()},
                   {"<<", {type, kInteger}, type, &primitive<shift<Integer, true>>()},
                   {">>", {type, kInteger}, type, &primitive<shift<Integer, false>>()},
               });
}

}  // namespace

std::vector<ScalarFunction> integer_functions() {
  constexpr Type kWhole{TypeId::Decimal, kMaxDecimalDigits, 0};
  std::vector<ScalarFunction> table = {
      {"div", {kWhole, kWhole}, kWhole, &primitive<body::quotient>(), "division by zero"},
      {"factorial",
       {kBigInt},
       kWhole,
       &primitive<body::factorial>(),
       "factorial needs a number from 0 to 33, to fit 38 digits"},
  };
  add_functions_of<int32_t>(kInteger, table);
  add_functions_of<int64_t>(kBigInt, table);
  return table;
}

}  // namespace crosswind
