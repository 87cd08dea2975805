// The grammar of hints: `Leading((a b) c) Build(a) Rows(a b 1000)`. Commas count as spaces.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "plan/hints.h"
#include "sql/source.h"

namespace crosswind::sql {

// The comment begins at `offset` of the source to which the positions in the hints and in any
// ErrorAt refer.
std::vector<Hint> parse_hint_comment(std::string_view comment, Position offset);
// The text has only hints, bare or in hint comments.
std::vector<Hint> parse_hints(std::string_view text);

// In quotes, if it needs them.
std::string spelled_for_hints(std::string_view name);

}  // namespace crosswind::sql
