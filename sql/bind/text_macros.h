// The macros that put text together.
#pragma once

#include "sql/bind/operand.h"

namespace crosswind::sql {

ExprPtr concatenate(const Operands& arguments);
ExprPtr concatenate_skipping_nulls(const Operands& arguments);
ExprPtr concatenate_with_separator(const Operands& arguments);
ExprPtr bit_length(const Operands& arguments);

// Each gives SQL text that reads back as its argument.
ExprPtr quote_ident(const Operands& arguments);
ExprPtr quote_literal(const Operands& arguments);
ExprPtr quote_nullable(const Operands& arguments);

// The first argument is a constant with fields of the form %[position$][-][width]{s | I | L}.
ExprPtr format(const Operands& arguments);

}  // namespace crosswind::sql
