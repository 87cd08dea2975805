// From SQL text to syntax trees.
#pragma once

#include <string_view>
#include <vector>

#include "sql/statements.h"

namespace crosswind::sql {

// The statements of a script. Throws Error(Syntax) or Error(Unsupported), showing the place.
std::vector<ast::Statement> parse(std::string_view source);

}  // namespace crosswind::sql
