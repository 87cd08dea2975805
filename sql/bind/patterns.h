// The macros that match text against a pattern: LIKE, SIMILAR TO and regular expressions.
#pragma once

#include "sql/bind/operand.h"

namespace crosswind::sql {

// `name` is like or ilike. A third argument is the ESCAPE character.
ExprPtr match_pattern(std::string_view name, const Operands& arguments);
ExprPtr similar_to(const Operands& arguments);

// Each fills in the arguments that were left out, and checks a constant pattern at once.
ExprPtr regexp_like(const Operands& arguments);
ExprPtr regexp_count(const Operands& arguments);
ExprPtr regexp_instr(const Operands& arguments);
ExprPtr regexp_substr(const Operands& arguments);
ExprPtr regexp_replace(const Operands& arguments);
// By position, or SUBSTRING(text FROM regular expression).
ExprPtr substring(const Operands& arguments);

}  // namespace crosswind::sql
