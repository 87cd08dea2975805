#include "core/type.h"

#include "core/calendar.h"
#include "core/error.h"

namespace crosswind {

Physical narrowest(const Range& range) {
  if (kInteger.range().contains(range)) {
    return Physical::Int32;
  }
  return kBigInt.range().contains(range) ? Physical::Int64 : Physical::Int128;
}

Type Type::decimal(int precision, int scale) {
  if (precision < 1 || precision > kMaxDecimalDigits || scale < 0 || scale > precision) {
    throw Error(ErrorKind::Binding,
                "DECIMAL({},{}) is not a type: a DECIMAL has 1 to {} digits, which include those "
                "after the point",
                precision, scale, kMaxDecimalDigits);
  }
  return {TypeId::Decimal, static_cast<uint8_t>(precision), static_cast<uint8_t>(scale)};
}

Physical Type::physical() const {
  switch (id) {
    case TypeId::Boolean:
      return Physical::Bool;
    case TypeId::SmallInt:
    case TypeId::Integer:
    case TypeId::Date:
      return Physical::Int32;
    case TypeId::BigInt:
    case TypeId::Timestamp:
    case TypeId::Time:
      return Physical::Int64;
    case TypeId::Interval:
      return Physical::Int128;
    case TypeId::Decimal:
      return precision <= 18 ? Physical::Int64 : Physical::Int128;
    case TypeId::Real:
    case TypeId::Double:
      return Physical::Double;
    case TypeId::Varchar:
      return Physical::String;
  }
  throw InternalError("unknown type");
}

Range Type::range() const {
  switch (id) {
    case TypeId::Boolean:
      return {0, 1};
    case TypeId::SmallInt:
      return {INT16_MIN, INT16_MAX};
    case TypeId::Integer:
      return {INT32_MIN, INT32_MAX};
    case TypeId::BigInt:
      return {INT64_MIN, INT64_MAX};
    case TypeId::Decimal:
      return {1 - power_of_ten(precision), power_of_ten(precision) - 1};
    case TypeId::Date:
      return {kFirstDay, kLastDay};
    case TypeId::Timestamp:
      return {Int128{kFirstDay} * kMicrosPerDay, Int128{kLastDay + 1} * kMicrosPerDay - 1};
    case TypeId::Time:
      return {0, kMicrosPerDay};
    case TypeId::Interval:
      return {-(Int128{1} << 126), Int128{1} << 126};
    case TypeId::Real:
    case TypeId::Double:
    case TypeId::Varchar:
      break;
  }
  return {};
}

std::string Type::to_string() const {
  if (id == TypeId::Decimal) {
    return fmt::format("DECIMAL({},{})", precision, scale);
  }
  constexpr const char* kNames[] = {"BOOLEAN", "SMALLINT", "INTEGER", "BIGINT",
                                    "DECIMAL", "DOUBLE",   "DATE",    "TIMESTAMP",
                                    "VARCHAR", "REAL",     "TIME",    "INTERVAL"};
  return kNames[static_cast<size_t>(id)];
}

}  // namespace crosswind
