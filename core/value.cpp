#include "core/value.h"

#include <bit>

#include "core/error.h"
#include "core/hash.h"
#include "core/text.h"

namespace crosswind {

Value Value::parse(Type type, std::string_view source) {
  if (type == kVarchar) {
    return text(std::string(source));
  }
  if (type.is_float()) {
    if (double value = 0; parse_double(source, value, type)) {
      return real(value, type);
    }
  } else if (Int128 stored = 0; parse_stored(type, source, stored)) {
    return of(type, stored);
  }
  throw Error(ErrorKind::Data, "'{}' is not a valid {}", source, type.to_string());
}

std::optional<Range> Value::at_scale(int scale) const {
  const Int128 unit = power_of_ten(std::abs(scale - type_.scale));
  Int128 stored = as_integer();
  if (scale >= type_.scale) {
    return __builtin_mul_overflow(stored, unit, &stored) ? std::nullopt
                                                         : std::optional(Range{stored, stored});
  }
  return Range{stored / unit + (stored % unit > 0 ? 1 : 0),
               stored / unit - (stored % unit < 0 ? 1 : 0)};
}

std::string Value::to_string() const {
  if (is_null()) {
    return "NULL";
  }
  if (type_ == kVarchar) {
    return as_text();
  }
  TextBuffer buffer;
  return std::string(type_.is_float() ? format_double(as_double(), buffer, type_)
                                      : format_stored(type_, as_integer(), buffer));
}

std::string Value::to_sql() const {
  if (is_null() || type_.is_number() || type_ == kBoolean) {
    return to_string();
  }
  std::string literal = type_ == kVarchar ? "'" : type_.to_string() + " '";
  for (const char letter : to_string()) {
    literal.append(letter == '\'' ? 2 : 1, letter);
  }
  return literal + "'";
}

size_t Value::hash() const {
  if (is_null()) {
    return 0;
  }
  if (type_ == kVarchar) {
    return hash_value(StringView(as_text()));
  }
  return type_.is_float() ? hash_value(as_double()) : hash_value(as_integer());
}

bool Value::operator==(const Value& other) const {
  if (type_ != other.type_) {
    return false;
  }
  if (type_.is_float() && !is_null() && !other.is_null()) {
    return std::bit_cast<uint64_t>(as_double()) == std::bit_cast<uint64_t>(other.as_double());
  }
  return payload_ == other.payload_;
}

}  // namespace crosswind
