// The text of interval literals.
#pragma once

#include <string_view>

#include "sql/ast.h"

namespace crosswind::sql {

// In lower case, singular or plural.
bool is_interval_unit(std::string_view word);

// Reads amounts with their units and an optional time: '1 year -2 days 03:04:05'. If `unit` is not
// empty, the text is an amount of it. Throws Error(Data).
ast::Interval parse_interval(std::string_view text, std::string_view unit);

}  // namespace crosswind::sql
