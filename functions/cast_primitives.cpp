#include <cmath>

#include "core/calendar.h"
#include "core/text.h"
#include "functions/define_primitive.h"
#include "functions/float_digits.h"
#include "functions/operator_primitives.h"

namespace crosswind {
namespace body {

template <class To>
struct Convert {
  template <class From>
  static To from(From value) {
    return static_cast<To>(value);
  }
};

inline Int128 round_half_even(double value, bool& failed) {
  failed = !(std::abs(value) < 1.7e38);
  return failed ? 0 : static_cast<Int128>(std::nearbyint(value));
}

inline double to_real(double value, bool& failed) {
  const auto real = static_cast<float>(value);
  failed = std::isinf(real) ? !std::isinf(value) : real == 0 && value != 0;
  return failed ? 0 : real;
}

// Where both are exact as doubles it must divide as narrow decimals do.
inline double wide_decimal_to_double(Int128 stored, Int128 unit) {
  if (kExactInDouble.contains(stored) && kExactInDouble.contains(unit)) {
    return static_cast<double>(static_cast<int64_t>(stored)) /
           static_cast<double>(static_cast<int64_t>(unit));
  }
  return static_cast<double>(static_cast<long double>(stored) / static_cast<long double>(unit));
}

inline int32_t timestamp_to_date(int64_t micros) { return day_of(micros); }

inline Type unpack(Immediate type) {
  return {static_cast<TypeId>(type.value & 0xff), static_cast<uint8_t>(type.value >> 8),
          static_cast<uint8_t>(type.value >> 16)};
}

inline Int128 float_to_decimal(Immediate from, Immediate to, double value, bool& failed) {
  return float_digits::to_decimal(unpack(from), unpack(to), value, failed);
}

inline StringView stored_to_text(StringArena& arena, Immediate type, Int128 stored) {
  TextBuffer buffer;
  return arena.keep(StringView(format_stored(unpack(type), stored, buffer)));
}

inline StringView double_to_text(StringArena& arena, Immediate type, double value) {
  TextBuffer buffer;
  return arena.keep(StringView(format_double(value, buffer, unpack(type))));
}

inline Int128 text_to_stored(Immediate type, StringView text, bool& failed) {
  Int128 stored = 0;
  failed = !parse_stored(unpack(type), text.view(), stored);
  return failed ? 0 : stored;
}

inline double text_to_double(Immediate type, StringView text, bool& failed) {
  double value = 0;
  failed = !parse_double(text.view(), value, unpack(type));
  return failed ? 0 : value;
}

}  // namespace body

namespace primitives {

const Primitive& convert(Physical from, Physical to) {
  return primitive_among<bool, NUMBER_TYPES>(to, [&]<class To>(To) {
    return &PRIMITIVE_FOR(from, body::Convert<To>::template from, bool, INTEGER_TYPES);
  });
}
const Primitive& round_half_even() { return primitive<body::round_half_even>(); }
const Primitive& to_real() { return primitive<body::to_real>(); }
const Primitive& wide_decimal_to_double() { return primitive<body::wide_decimal_to_double>(); }
const Primitive& timestamp_to_date() { return primitive<body::timestamp_to_date>(); }

int64_t pack(Type type) {
  return static_cast<int>(type.id) | type.precision << 8 | type.scale << 16;
}
const Primitive& float_to_decimal() { return primitive<body::float_to_decimal>(); }
const Primitive& stored_to_text() { return primitive<body::stored_to_text>(); }
const Primitive& double_to_text() { return primitive<body::double_to_text>(); }
const Primitive& text_to_stored() { return primitive<body::text_to_stored>(); }
const Primitive& text_to_double() { return primitive<body::text_to_double>(); }

}  // namespace primitives
}  // namespace crosswind
