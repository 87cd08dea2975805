#include "storage/arrow_types.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "core/calendar.h"

namespace crosswind {
namespace {

using ArrowId = arrow::Type;

const arrow::DataType& without_dictionary(const arrow::DataType& type) {
  return type.id() == ArrowId::DICTIONARY
             ? *static_cast<const arrow::DictionaryType&>(type).value_type()
             : type;
}

std::optional<Type> decimal_type(const arrow::DecimalType& type) {
  const int digits = std::max(type.precision(), type.scale());
  return type.scale() >= 0 && digits <= kMaxDecimalDigits
             ? std::optional(Type::decimal(digits, type.scale()))
             : std::nullopt;
}

std::optional<Type> type_of(const arrow::DataType& type) {
  switch (type.id()) {
    case ArrowId::BOOL:
      return kBoolean;
    case ArrowId::INT8:
    case ArrowId::UINT8:
    case ArrowId::INT16:
      return kSmallInt;
    case ArrowId::UINT16:
    case ArrowId::INT32:
      return kInteger;
    case ArrowId::UINT32:
    case ArrowId::INT64:
      return kBigInt;
    case ArrowId::UINT64:
      return Type::decimal(20, 0);
    case ArrowId::DECIMAL32:
    case ArrowId::DECIMAL64:
    case ArrowId::DECIMAL128:
      return decimal_type(static_cast<const arrow::DecimalType&>(type));
    case ArrowId::HALF_FLOAT:
    case ArrowId::FLOAT:
      return kReal;
    case ArrowId::DOUBLE:
      return kDouble;
    case ArrowId::DATE32:
    case ArrowId::DATE64:
      return kDate;
    case ArrowId::TIMESTAMP:
      return kTimestamp;
    case ArrowId::TIME32:
    case ArrowId::TIME64:
      return kTime;
    case ArrowId::DURATION:
    case ArrowId::INTERVAL_MONTHS:
    case ArrowId::INTERVAL_DAY_TIME:
    case ArrowId::INTERVAL_MONTH_DAY_NANO:
      return kInterval;
    case ArrowId::NA:
    case ArrowId::STRING:
    case ArrowId::LARGE_STRING:
    case ArrowId::STRING_VIEW:
      return kVarchar;
    default:
      return std::nullopt;
  }
}

// How many units make a day, or the number one.
Int128 units_of(const arrow::DataType& type) {
  const auto per_day = [](arrow::TimeUnit::type unit) { return 86'400 * power_of_ten(3 * unit); };
  switch (type.id()) {
    case ArrowId::DATE64:
      return per_day(arrow::TimeUnit::MILLI);
    case ArrowId::TIMESTAMP:
      return per_day(static_cast<const arrow::TimestampType&>(type).unit());
    case ArrowId::TIME32:
    case ArrowId::TIME64:
      return per_day(static_cast<const arrow::TimeType&>(type).unit());
    case ArrowId::DURATION:
      return per_day(static_cast<const arrow::DurationType&>(type).unit());
    case ArrowId::INTERVAL_DAY_TIME:
      return per_day(arrow::TimeUnit::MILLI);
    case ArrowId::INTERVAL_MONTH_DAY_NANO:
      return per_day(arrow::TimeUnit::NANO);
    default:
      return power_of_ten(scale_of(type));
  }
}

Int128 units_of(Type type) {
  const bool counts_micros = type == kTimestamp || type == kTime || type == kInterval;
  return counts_micros ? kMicrosPerDay : power_of_ten(type.scale);
}

}  // namespace

void take_type(const arrow::Field& field, const std::string& origin, ColumnDefinition& column) {
  const std::optional<Type> type = type_of(without_dictionary(*field.type()));
  column.type = type.value_or(kVarchar);
  if (!type) {
    column.refusal = fmt::format("column \"{}\" of '{}' has the type {}, which is not supported",
                                 column.name, origin, field.type()->ToString());
  } else if (type == kVarchar && field.HasMetadata() &&
             field.metadata()->Contains(kIntervalTextKey)) {
    column.type = kInterval;
  }
}

bool is_convertible(const arrow::DataType& from, Type to) {
  const arrow::DataType& values = without_dictionary(from);
  const std::optional<Type> own = type_of(values);
  return is_text(values) || own == kVarchar || own == to ||
         (own &&
          ((own->is_number() && to.is_number()) || (own->is_temporal() && to.is_temporal())));
}

bool is_text(const arrow::DataType& type) {
  return arrow::is_base_binary_like(type.id()) || arrow::is_binary_view_like(type.id());
}

int scale_of(const arrow::DataType& type) {
  return arrow::is_decimal(type.id()) ? static_cast<const arrow::DecimalType&>(type).scale() : 0;
}

// One unit is always a multiple of the other.
UnitChange::UnitChange(const arrow::DataType& from, Type to)
    : divisor(std::max<Int128>(units_of(from) / units_of(to), 1)),
      factor(std::max<Int128>(units_of(to) / units_of(from), 1)) {}

}  // namespace crosswind
