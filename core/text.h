// Values to and from their SQL text. Nothing here throws or allocates, so kernels can call it.
#pragma once

#include <array>
#include <string_view>

#include "core/type.h"

namespace crosswind {

// Each ignores surrounding spaces, and returns false if the text is malformed or out of range.
// Surplus decimal digits round half away from zero.
bool parse_stored(Type type, std::string_view text, Int128& stored);
// The type is DOUBLE or REAL.
bool parse_double(std::string_view text, double& value, Type type = kDouble);

using TextBuffer = std::array<char, 80>;

// The result points into the buffer.
std::string_view format_stored(Type type, Int128 stored, TextBuffer& buffer);
std::string_view format_double(double value, TextBuffer& buffer, Type type = kDouble);

}  // namespace crosswind
