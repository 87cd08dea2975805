// The decimal digits that a REAL or a DOUBLE stands for.
#pragma once

#include "core/type.h"

namespace crosswind::float_digits {

// The stored integer of a DECIMAL; fails past 38 digits, whatever the precision. As in PostgreSQL
// only 6 digits of a REAL and 15 of a DOUBLE count, so 1.005 rounds to 1.01 though its bits are a
// little less. A DECIMAL with room for more than 15 gets the digits with which the DOUBLE prints.
Int128 to_decimal(Type from, Type to, double value, bool& failed) noexcept;

}  // namespace crosswind::float_digits
