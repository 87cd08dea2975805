// Converts Arrow arrays to columns of the declared types, without changing any value.
//
// Numbers convert to numbers, dates and timestamps to each other, and text to anything. Only a
// REAL or DOUBLE may round; elsewhere a value that would lose digits is refused.
#pragma once

#include "core/column.h"
#include "storage/arrow_types.h"

namespace arrow {
class Array;
}  // namespace arrow

namespace crosswind {

// What becomes of a time that is finer than a microsecond.
enum class Nanoseconds { Refused, Dropped };

// The types are convertible. Throws BadValue.
void append_array(const arrow::Array& array, Column& out, Nanoseconds nanoseconds);

}  // namespace crosswind
