// The macros of numbers. They keep a DECIMAL exact, so their types depend on its scale.
#pragma once

#include "sql/bind/operand.h"

namespace crosswind::sql {

// As a cast to DECIMAL with no precision.
ExprPtr as_decimal(const Operand& number);

ExprPtr absolute(const Operands& arguments);
ExprPtr sign(const Operands& arguments);
ExprPtr rounded(const Operands& arguments);
ExprPtr truncated(const Operands& arguments);
ExprPtr floored(const Operands& arguments);
ExprPtr ceiling(const Operands& arguments);
ExprPtr whole_quotient(const Operands& arguments);
ExprPtr scale(const Operands& arguments);
ExprPtr to_number(const Operands& arguments);

}  // namespace crosswind::sql
