// The grammar of hints: `Leading((a b) c) Build(a) Rows(a b 1000)`. Commas count as spaces.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "plan/hints.h"
#include "sql/source.h"

namespace crosswind::sql {

// The text is a hint comment, or what would be inside one. It begins at `offset` of the source to
// which the positions in the hints and in any ErrorAt refer.
std::vector<Hint> parse_hints(std::string_view text, Position offset);

// In quotes, if it needs them.
std::string spelled_for_hints(std::string_view name);

}  // namespace crosswind::sql
