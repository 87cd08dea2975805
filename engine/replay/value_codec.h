// Strings, types and values as JSON that loses nothing, even in a tool that has only doubles.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/error.h"
#include "core/value.h"

namespace crosswind::replay {

using Json = nlohmann::json;

// Everything in this folder refuses a plan in this way, with a cause that its caller introduces.
template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Error(ErrorKind::Directive, format, std::forward<Arguments>(arguments)...);
}

// A string, or if it is not UTF-8 {"bytes": [numbers]}.
Json encode_text(const std::string& text);
std::string decode_text(const Json& json);

Type decode_type(const Json& json);

// {"type"} for NULL, and else with its "text", or what is "stored" as a string of digits: the
// integer of core/type.h, or the bits of a double.
Json encode_value(const Value& value);
Value decode_value(const Json& json);

}  // namespace crosswind::replay
