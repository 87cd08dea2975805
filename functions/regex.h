// Regular expressions, by RE2. Each thread keeps the patterns that it compiled last, so a pattern
// is compiled once and not per row, and threads share no automaton. As in strings.h, none throws.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/string_arena.h"

namespace crosswind::regex {

// The flags are PostgreSQL's: i and c ignore and heed case; n (or m) and s make a line break
// special or plain; q takes the pattern literally; g replaces every match.
struct Pattern {
  std::string_view text;
  std::string_view flags;
};

// Why it does not compile. Empty if it does. With such a pattern the functions below fail.
std::string fault_of(Pattern pattern);

bool matches(std::string_view text, Pattern pattern, bool& failed) noexcept;
// In these two, `start` is the position of a character, and it and `occurrence` count from 1.
int32_t count(std::string_view text, Pattern pattern, int32_t start, bool& failed) noexcept;
// Group 0 is the whole match, and so is group 1 of a pattern that has no groups.
std::optional<std::string_view> find(std::string_view text, Pattern pattern, int32_t start,
                                     int32_t occurrence, int32_t group, bool& failed) noexcept;
// In `replacement`, \1 to \9 are groups, \& is the match and \\ is a backslash.
StringView replace(StringArena& arena, std::string_view text, Pattern pattern,
                   std::string_view replacement, bool& failed) noexcept;

// The regular expression for a pattern of SIMILAR TO. `escape` is one character or none.
StringView from_similar(StringArena& arena, std::string_view pattern,
                        std::string_view escape) noexcept;

}  // namespace crosswind::regex
