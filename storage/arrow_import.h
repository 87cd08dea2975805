// Converts Arrow arrays to columns of the declared types, without changing any value.
//
// Numbers convert to numbers, dates and timestamps to each other, and text to anything. Only a
// DOUBLE may round; elsewhere a value that would lose digits is refused.
#pragma once

#include "core/column.h"

namespace arrow {
class Array;
class DataType;
}  // namespace arrow

namespace crosswind {

bool is_convertible(const arrow::DataType& from, Type to);

// The types are convertible. Throws BadValue.
void append_array(const arrow::Array& array, Column& out);

}  // namespace crosswind
