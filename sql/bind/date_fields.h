// EXTRACT and date_trunc, as formulas over a few scalar functions. `field` must be a constant such
// as 'year', and `value` a DATE, TIMESTAMP, TIME or INTERVAL.
#pragma once

#include "sql/bind/operand.h"

namespace crosswind::sql {

// An exact number.
ExprPtr field_of(const Operand& field, const Operand& value);
// A TIMESTAMP, or an INTERVAL if the value is a TIME or one.
ExprPtr truncated_to(const Operand& field, const Operand& value);

}  // namespace crosswind::sql
