// Numbers to and from text, by PostgreSQL's templates such as 'FM999,990.00'. Letters that are no
// pattern must stand in double quotes. No function throws.
//
// Numbers come and go as the text that a cast gives and takes, so that one body serves all types.
#pragma once

#include <optional>
#include <string_view>

#include "core/string_arena.h"

namespace crosswind::number_format {

// The digits after the point; nothing if the format is not valid.
std::optional<int> scale_of(std::string_view format) noexcept;

// A number that is too long for the format has # for each digit.
StringView write(StringArena& arena, std::string_view number, std::string_view format,
                 bool& failed) noexcept;
// Fails if the text has no digit, or more before its point than the format.
StringView read(StringArena& arena, std::string_view text, std::string_view format,
                bool& failed) noexcept;

}  // namespace crosswind::number_format
