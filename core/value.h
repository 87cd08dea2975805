// One SQL value of any type, for constants, statistics and messages. Never used per row.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "core/type.h"

namespace crosswind {

class Value {
 public:
  Value() = default;

  static Value null(Type type) { return {type, std::monostate{}}; }
  // Any type that is stored as an integer, from that integer.
  static Value of(Type type, Int128 stored) { return {type, stored}; }
  static Value boolean(bool value) { return of(kBoolean, value); }
  // A DOUBLE, or a REAL from a value that a float holds.
  static Value real(double value, Type type = kDouble) { return {type, value}; }
  static Value text(std::string value) { return {kVarchar, std::move(value)}; }
  // As CAST from VARCHAR does. Throws if the text is no value of the type.
  static Value parse(Type type, std::string_view text);

  Type type() const { return type_; }
  bool is_null() const { return payload_.index() == 0; }
  Int128 as_integer() const { return std::get<Int128>(payload_); }
  double as_double() const { return std::get<double>(payload_); }
  const std::string& as_text() const { return std::get<std::string>(payload_); }

  // The stored integers at another scale that equal this one: {ceiling, floor}, which is empty if
  // digits would be lost. Nothing if it overflows.
  std::optional<Range> at_scale(int scale) const;

  // As CAST to VARCHAR does; "NULL" for NULL.
  std::string to_string() const;
  // As a literal: strings quoted, dates, times and intervals with their keyword.
  std::string to_sql() const;
  size_t hash() const;

  // Identity, not SQL's `=`: types must match, NULL is NULL, NaN is NaN and -0.0 is not 0.0.
  bool operator==(const Value& other) const;

 private:
  using Payload = std::variant<std::monostate, Int128, double, std::string>;
  Value(Type type, Payload payload) : type_(type), payload_(std::move(payload)) {}

  Type type_;
  Payload payload_;
};

}  // namespace crosswind
