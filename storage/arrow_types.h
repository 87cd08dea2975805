// Which Arrow types become which SQL types, and how their integers relate.
#pragma once

#include "storage/column_definition.h"

namespace arrow {
class DataType;
class Field;
}  // namespace arrow

namespace crosswind {

// Parquet has no exact form for an INTERVAL, so it is written as text in a field with this key.
inline constexpr const char* kIntervalTextKey = "crosswind.interval";

// Gives the column the type that holds all the field's values, or else a refusal.
void take_type(const arrow::Field& field, const std::string& origin, ColumnDefinition& column);

bool is_convertible(const arrow::DataType& from, Type to);
bool is_text(const arrow::DataType& type);
int scale_of(const arrow::DataType& type);

// What turns an Arrow integer into a stored one. At least one of the two is 1.
struct UnitChange {
  UnitChange(const arrow::DataType& from, Type to);

  // Rounds down. The value is within 64 bits, unless both are 1.
  Int128 apply(Int128 value) const {
    return (value / divisor - (value % divisor < 0 ? 1 : 0)) * factor;
  }

  Int128 divisor;
  Int128 factor;
};

}  // namespace crosswind
