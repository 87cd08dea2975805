// Timestamps to and from text, by PostgreSQL's templates such as 'YYYY-MM-DD HH24:MI'. Letters
// that are no pattern must stand in double quotes. No function throws.
#pragma once

#include <string_view>

#include "core/interval.h"
#include "core/string_arena.h"

namespace crosswind::date_format {

StringView write(StringArena& arena, int64_t micros, std::string_view format,
                 bool& failed) noexcept;
// An interval has no names of months and no place in a week or a year. Its hours may pass 23.
StringView write(StringArena& arena, const Interval& interval, std::string_view format,
                 bool& failed) noexcept;
// Fields that the text lacks are those of 0001-01-01 00:00.
int64_t read(std::string_view text, std::string_view format, bool& failed) noexcept;

}  // namespace crosswind::date_format
