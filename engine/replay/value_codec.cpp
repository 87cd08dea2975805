#include "engine/replay/value_codec.h"

#include <fmt/format.h>

#include <bit>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "functions/strings.h"

namespace crosswind::replay {
namespace {

Int128 decode_integer(const std::string& digits) {
  const bool negative = digits.starts_with('-');
  UInt128 magnitude = 0;
  for (const char digit : std::string_view(digits).substr(negative ? 1 : 0)) {
    magnitude = magnitude * 10 + static_cast<UInt128>(digit - '0');
  }
  const auto integer = static_cast<Int128>(negative ? -magnitude : magnitude);
  if (fmt::to_string(integer) != digits) {
    refuse("'{}' is no integer of 128 bits", digits);
  }
  return integer;
}

}  // namespace

Json encode_text(const std::string& text) {
  return strings::is_utf8(text) ? Json(text)
                                : Json{{"bytes", std::vector<uint8_t>(text.begin(), text.end())}};
}

std::string decode_text(const Json& json) {
  if (!json.is_object()) {
    return json.get<std::string>();
  }
  const auto bytes = json.at("bytes").get<std::vector<uint8_t>>();
  return {bytes.begin(), bytes.end()};
}

Type decode_type(const Json& json) {
  const auto name = json.get<std::string>();
  if (int precision = 0, scale = 0;
      std::sscanf(name.c_str(), "DECIMAL(%2d,%2d)", &precision, &scale) == 2) {
    return Type::decimal(precision, scale);
  }
  for (uint8_t id = 0; TypeId{id} <= kLastTypeId; ++id) {
    if (const Type type{TypeId{id}}; type.id != TypeId::Decimal && type.to_string() == name) {
      return type;
    }
  }
  refuse("there is no type {}", name);
}

Json encode_value(const Value& value) {
  const Type type = value.type();
  Json json{{"type", type.to_string()}};
  if (value.is_null()) {
    return json;
  }
  if (type == kVarchar) {
    json["text"] = encode_text(value.as_text());
  } else {
    json["stored"] = fmt::to_string(type.is_float() ? std::bit_cast<uint64_t>(value.as_double())
                                                    : value.as_integer());
  }
  return json;
}

Value decode_value(const Json& json) {
  const Type type = decode_type(json.at("type"));
  if (json.size() == 1) {
    return Value::null(type);
  }
  if (type == kVarchar) {
    return Value::text(decode_text(json.at("text")));
  }
  const Int128 stored = decode_integer(json.at("stored").get<std::string>());
  return type.is_float() ? Value::real(std::bit_cast<double>(static_cast<uint64_t>(stored)), type)
                         : Value::of(type, stored);
}

}  // namespace crosswind::replay
