// SQL values as Python objects, and the reverse. Only bindings.cpp includes this, since datetime.h
// gives each file its own pointer to the module, which PyDateTime_IMPORT must set.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

// After Python.h.
#include <datetime.h>

#include <algorithm>
#include <chrono>

#include "core/column.h"
#include "core/error.h"
#include "core/interval.h"
#include "core/text.h"

namespace crosswind {

namespace nb = nanobind;

inline nb::object checked(PyObject* made) {
  if (made == nullptr) {
    throw nb::python_error();
  }
  return nb::steal(made);
}

inline nb::object decimal_class() { return nb::module_::import_("decimal").attr("Decimal"); }

// Makes the objects for a result's values.
class ObjectMaker {
 public:
  nb::object operator()(const Column& column, size_t row) {
    if (column.is_null(row)) {
      return nb::none();
    }
    return with_physical(column.type().physical(), [&]<class T>(T) -> nb::object {
      const T& value = column.values<T>()[row];
      if constexpr (std::is_same_v<T, StringView>) {
        return checked(PyUnicode_FromStringAndSize(value.data(), value.size()));
      } else if constexpr (std::is_same_v<T, double>) {
        return nb::float_(value);
      } else {
        return from_stored(column.type(), value);
      }
    });
  }

  nb::object operator()(const Value& value) {
    if (value.is_null()) {
      return nb::none();
    }
    if (value.type().stored_as_integer()) {
      return from_stored(value.type(), value.as_integer());
    }
    return value.type() == kVarchar ? nb::cast(value.as_text()) : nb::cast(value.as_double());
  }

 private:
  using Clock = std::chrono::hh_mm_ss<std::chrono::microseconds>;

  nb::object from_stored(Type type, Int128 stored) {
    const auto narrow = static_cast<int64_t>(stored);
    switch (type.id) {
      case TypeId::Boolean:
        return nb::bool_(narrow != 0);
      case TypeId::Decimal:
        return decimal(type, stored);
      case TypeId::Date:
      case TypeId::Timestamp:
        return moment(type == kDate ? narrow * kMicrosPerDay : narrow, type);
      case TypeId::Time:
        return time(narrow);
      case TypeId::Interval:
        return timedelta(Interval::from_stored(stored));
      default:
        return nb::int_(narrow);
    }
  }

  nb::object decimal(Type type, Int128 stored) {
    if (!decimal_) {
      decimal_ = decimal_class();
    }
    TextBuffer buffer;
    const std::string_view text = format_stored(type, stored, buffer);
    return decimal_(nb::str(text.data(), text.size()));
  }

  static nb::object moment(int64_t micros, Type type) {
    const std::chrono::year_month_day date{
        std::chrono::sys_days(std::chrono::days(day_of(micros)))};
    const auto year = static_cast<int>(date.year());
    const auto month = static_cast<unsigned>(date.month());
    const auto day = static_cast<unsigned>(date.day());
    if (type == kDate) {
      return checked(PyDate_FromDate(year, month, day));
    }
    const Clock clock{std::chrono::microseconds(time_of_day(micros))};
    return checked(PyDateTime_FromDateAndTime(year, month, day, clock.hours().count(),
                                              clock.minutes().count(), clock.seconds().count(),
                                              clock.subseconds().count()));
  }

  static nb::object time(int64_t micros) {
    if (micros == kMicrosPerDay) {
      throw Error(ErrorKind::Data, "Python has no time 24:00:00; cast it to VARCHAR");
    }
    const Clock clock{std::chrono::microseconds(micros)};
    return checked(PyTime_FromTime(clock.hours().count(), clock.minutes().count(),
                                   clock.seconds().count(), clock.subseconds().count()));
  }

  // A month has 30 days, as it does when intervals are compared.
  static nb::object timedelta(const Interval& interval) {
    constexpr Int128 kMostDays = 999'999'998;
    const Int128 days = interval.length() / kMicrosPerDay;
    const Int128 micros = interval.length() % kMicrosPerDay;
    if (!Range{-kMostDays, kMostDays}.contains(days)) {
      throw Error(ErrorKind::Data, "Python has no timedelta of {} days; cast it to VARCHAR", days);
    }
    return checked(PyDelta_FromDSU(days, micros / kMicrosPerSecond, micros % kMicrosPerSecond));
  }

  nb::object decimal_;
};

// In the type that a literal with those digits has.
inline Value exact_number(const std::string& digits) {
  const size_t point = std::min(digits.find('.'), digits.size());
  const size_t scale = digits.size() - std::min(point + 1, digits.size());
  const size_t precision = point - std::min(digits.find_first_not_of("-0"), point) + scale;
  if (precision > kMaxDecimalDigits) {
    throw Error(ErrorKind::Data, "it has more than {} digits", kMaxDecimalDigits);
  }
  return Value::parse(Type::decimal(std::max<int>(precision, 1), scale), digits);
}

inline Value integer_value(nb::handle object) {
  const Value number = exact_number(nb::str(checked(PyNumber_Index(object.ptr()))).c_str());
  for (const Type type : {kInteger, kBigInt}) {
    if (type.range().contains(number.as_integer())) {
      return Value::of(type, number.as_integer());
    }
  }
  return number;
}

inline Value decimal_value(nb::handle object) {
  // Checked first, since 1E+999999 is short but its digits are not.
  if (!nb::cast<bool>(object.attr("is_finite")()) ||
      std::abs(nb::cast<int64_t>(object.attr("adjusted")())) > kMaxDecimalDigits) {
    throw Error(ErrorKind::Data, "{} is out of range for DECIMAL", nb::str(object).c_str());
  }
  return exact_number(nb::cast<std::string>(object.attr("__format__")("f")));
}

inline Int128 micros_of(nb::handle timedelta) {
  const auto field = [&](const char* name) { return Int128{nb::cast<int>(timedelta.attr(name))}; };
  return field("days") * kMicrosPerDay + field("seconds") * kMicrosPerSecond +
         field("microseconds");
}

// An instant with a time zone becomes its time in UTC, as it does in a file.
inline Value timestamp_value(nb::handle object) {
  if (nb::cast<bool>(checked(PyObject_RichCompare(object.ptr(), object.ptr(), Py_NE)))) {
    return Value::null(kTimestamp);  // Only pandas.NaT differs from itself.
  }
  const nb::object local = object.attr("replace")(nb::arg("tzinfo") = nb::none());
  const auto text = nb::cast<std::string>(local.attr("isoformat")(" ", "microseconds"));
  const nb::object offset = object.attr("utcoffset")();
  const Int128 micros =
      Value::parse(kTimestamp, text).as_integer() - (offset.is_none() ? 0 : micros_of(offset));
  if (!kTimestamp.range().contains(micros)) {
    throw Error(ErrorKind::Data, "in UTC it is out of range for TIMESTAMP");
  }
  return Value::of(kTimestamp, micros);
}

inline Value value_of(nb::handle object) {
  PyObject* raw = object.ptr();
  if (object.is_none()) {
    return Value::null(kVarchar);
  }
  if (PyBool_Check(raw)) {
    return Value::boolean(raw == Py_True);
  }
  if (PyFloat_Check(raw)) {
    return Value::real(PyFloat_AS_DOUBLE(raw));
  }
  if (PyUnicode_Check(raw)) {
    const nb::bytes text(checked(PyUnicode_AsUTF8String(raw)));
    return Value::text({text.c_str(), text.size()});
  }
  if (PyIndex_Check(raw)) {
    return integer_value(object);
  }
  if (PyDateTime_Check(raw)) {
    return timestamp_value(object);
  }
  if (PyDate_Check(raw) || (PyTime_Check(raw) && object.attr("tzinfo").is_none())) {
    return Value::parse(PyDate_Check(raw) ? kDate : kTime,
                        nb::cast<std::string>(object.attr("isoformat")()));
  }
  if (PyDelta_Check(raw)) {
    const Int128 micros = micros_of(object);
    return Value::of(kInterval,
                     Interval::of(0, micros / kMicrosPerDay, micros % kMicrosPerDay)->stored());
  }
  if (nb::isinstance(object, decimal_class())) {
    return decimal_value(object);
  }
  throw Error(ErrorKind::Data, "there is no SQL type for {}{}", nb::inst_name(object).c_str(),
              PyTime_Check(raw) ? " with a time zone" : "");
}

}  // namespace crosswind
