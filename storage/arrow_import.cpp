#include "storage/arrow_import.h"

#include <arrow/array.h>
#include <arrow/scalar.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/float16.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/error.h"
#include "core/interval.h"
#include "core/text.h"
#include "storage/column_chunk.h"
#include "storage/field_import.h"

namespace crosswind {
namespace {

using ArrowId = arrow::Type;

// Calls `visit` with a function from a row to its integer.
template <class Visitor>
void with_integers(const arrow::Array& array, Visitor visit) {
  const auto as = [&]<class T>(T) {
    visit([bytes = array.data()->buffers[1]->data() + array.offset() * sizeof(T)](size_t row) {
      T value;
      std::memcpy(&value, bytes + row * sizeof(T), sizeof(T));
      return value;
    });
  };
  const bool is_unsigned = arrow::is_unsigned_integer(array.type_id());
  switch (array.type()->bit_width()) {
    case 1:
      return visit([&flags = static_cast<const arrow::BooleanArray&>(array)](size_t row) {
        return int32_t{flags.Value(static_cast<int64_t>(row))};
      });
    case 8:
      return is_unsigned ? as(uint8_t{}) : as(int8_t{});
    case 16:
      return is_unsigned ? as(uint16_t{}) : as(int16_t{});
    case 32:
      return is_unsigned ? as(uint32_t{}) : as(int32_t{});
    case 64:
      return is_unsigned ? as(uint64_t{}) : as(int64_t{});
    default:
      return as(Int128{});
  }
}

void read_texts(const arrow::Array& array, StringView* out) {
  const auto read = [&](const auto& texts) {
    for (int64_t row = 0; row < texts.length(); ++row) {
      out[row] = texts.IsValid(row) ? StringView(texts.GetView(row)) : StringView();
    }
  };
  if (arrow::is_binary_view_like(array.type_id())) {
    read(static_cast<const arrow::BinaryViewArray&>(array));
  } else if (arrow::is_large_binary_like(array.type_id())) {
    read(static_cast<const arrow::LargeBinaryArray&>(array));
  } else {
    read(static_cast<const arrow::BinaryArray&>(array));
  }
}

class Converter {
 public:
  Converter(const arrow::Array& array, Column& out, Nanoseconds nanoseconds)
      : array_(array),
        from_(*array.type()),
        to_(out.type()),
        nanoseconds_(nanoseconds),
        rows_(array.length()),
        values_(rows_ * sizeof(Int128)),
        out_(out) {
    if (array.null_count() > 0) {
      validity_ = Block(rows_);
      bool* valid = validity_.as<bool>();
      const uint8_t* bits = array.null_bitmap_data();
      for (size_t row = 0, rows = rows_, offset = array.offset(); row < rows; ++row) {
        valid[row] = bits != nullptr && arrow::bit_util::GetBit(bits, offset + row);
      }
    }
  }

  void append() {
    if (array_.null_count() == array_.length()) {
      std::fill_n(values_.data(), values_.size(), std::byte{0});
    } else if (from_.id() == ArrowId::DICTIONARY) {
      append_coded(static_cast<const arrow::DictionaryArray&>(array_));
      return;
    } else if (is_text(from_)) {
      read_texts(array_, values_.as<StringView>());
      append_texts({values_.as<StringView>(), rows_}, validity(), out_);
      return;
    } else if (to_.is_float()) {
      convert_to_floats();
    } else if (to_ == kInterval) {
      convert_each<Int128>(
          [&, units = UnitChange(from_, to_)](size_t row) { return to_interval(row, units); });
    } else {
      with_physical(to_.physical(), [&]<class T>(T) {
        if constexpr (!std::is_same_v<T, StringView> && !std::is_same_v<T, double>) {
          convert_to_integers<T>();
        }
      });
    }
    out_.append(values_.data(), validity(), rows_);
  }

 private:
  const bool* validity() const { return validity_.as<bool>(); }

  template <class T, class Convert>
  void convert_each(Convert convert) {
    T* values = values_.as<T>();
    const bool* valid = validity();
    for (size_t row = 0, rows = rows_; row < rows; ++row) {
      values[row] = valid == nullptr || valid[row] ? static_cast<T>(convert(row)) : T{};
    }
  }

  void append_coded(const arrow::DictionaryArray& coded) {
    Column entries(to_);
    try {
      append_array(*coded.dictionary(), entries, nanoseconds_);
    } catch (const BadValue& bad) {
      throw BadValue{first_use(coded, bad.row), bad.problem};
    }
    const Block valid(rows_);
    const size_t width = width_of(to_.physical());
    with_integers(*coded.indices(), [&](auto code_at) {
      for (size_t row = 0; row < rows_; ++row) {
        const auto code = static_cast<size_t>(code_at(row));
        const bool has_code = validity() == nullptr || validity()[row];
        if (has_code && code >= entries.size()) {
          throw BadValue{row, "its dictionary has no such entry"};
        }
        valid.as<bool>()[row] = has_code && !entries.is_null(code);
        values_.as<size_t>()[row] = has_code ? code : 0;
      }
    });
    const Block values(rows_ * width);
    with_width(width, [&]<class T>(T) {
      std::ranges::transform(std::span(values_.as<size_t>(), rows_), values.as<T>(),
                             [all = entries.values<T>()](size_t code) { return all[code]; });
    });
    out_.append(values.data(), valid.as<bool>(), rows_);
  }

  // The first row with that code, or else the very first.
  static size_t first_use(const arrow::DictionaryArray& coded, size_t code) {
    for (int64_t row = 0; row < coded.length(); ++row) {
      if (coded.IsValid(row) && std::cmp_equal(coded.GetValueIndex(row), code)) {
        return row;
      }
    }
    return 0;
  }

  template <class T>
  void convert_to_integers() {
    if (arrow::is_floating(from_.id())) {
      convert_each<T>([&](size_t row) { return from_real(row); });
      return;
    }
    const UnitChange units(from_, to_);
    const Range legal{to_.range().min / units.factor, to_.range().max / units.factor};
    with_integers(array_, [&](auto value_at) {
      if (units.divisor == 1 && units.factor == 1 && legal.contains(copy_integers<T>(value_at))) {
        return;
      }
      convert_each<T>([=, this](size_t row) {
        const Int128 value = divided(value_at(row), units, row);
        if (!legal.contains(value)) [[unlikely]] {
          refuse(row, "is out of range for");
        }
        return value * units.factor;
      });
    });
  }

  // The usual case, with no test in its loop. Gives a range that holds the values.
  template <class T, class ValueAt>
  Range copy_integers(ValueAt value_at) {
    using From = decltype(value_at(0));
    From least = 0;
    From greatest = 0;
    T* values = values_.as<T>();
    const bool* valid = validity();
    for (size_t row = 0, rows = rows_; row < rows; ++row) {
      const From value = valid == nullptr || valid[row] ? value_at(row) : From{0};
      least = std::min(least, value);
      greatest = std::max(greatest, value);
      values[row] = static_cast<T>(value);
    }
    return {least, greatest};
  }

  Int128 divided(Int128 value, const UnitChange& units, size_t row) const {
    if (units.divisor == 1) {
      return value;
    }
    if (nanoseconds_ == Nanoseconds::Refused && value % units.divisor != 0) {
      refuse(row, "has more digits than fit in");
    }
    return units.apply(value);
  }

  Int128 to_interval(size_t row, const UnitChange& units) const {
    const auto micros = [&](int64_t value) { return divided(value, units, row) * units.factor; };
    const arrow::ArrayData& data = *array_.data();
    std::optional<Interval> interval;
    if (from_.id() == ArrowId::INTERVAL_MONTHS) {
      interval = Interval::of(data.GetValues<int32_t>(1)[row], 0, 0);
    } else if (from_.id() == ArrowId::INTERVAL_DAY_TIME) {
      const auto fields = data.GetValues<arrow::DayTimeIntervalType::c_type>(1)[row];
      interval = Interval::of(0, fields.days, micros(fields.milliseconds));
    } else if (from_.id() == ArrowId::INTERVAL_MONTH_DAY_NANO) {
      const auto fields = data.GetValues<arrow::MonthDayNanoIntervalType::c_type>(1)[row];
      interval = Interval::of(fields.months, fields.days, micros(fields.nanoseconds));
    } else {
      const Int128 length = micros(data.GetValues<int64_t>(1)[row]);
      interval = Interval::of(0, length / kMicrosPerDay, length % kMicrosPerDay);
    }
    if (!interval) {
      refuse(row, "is out of range for");
    }
    return interval->stored();
  }

  void convert_to_floats() {
    if (from_.id() == ArrowId::DOUBLE && to_ == kDouble) {
      std::memcpy(values_.data(), array_.data()->GetValues<double>(1), rows_ * sizeof(double));
      return;
    }
    convert_each<double>([&, single = to_ == kReal](size_t row) {
      const double value = to_double(row);
      const double rounded = single ? static_cast<float>(value) : value;
      if (std::isinf(rounded) != std::isinf(value)) {
        refuse(row, "is out of range for");
      }
      return rounded;
    });
  }

  double to_double(size_t row) const {
    if (from_.id() == ArrowId::DOUBLE) {
      return array_.data()->GetValues<double>(1)[row];
    }
    if (from_.id() == ArrowId::FLOAT) {
      return array_.data()->GetValues<float>(1)[row];
    }
    if (from_.id() == ArrowId::HALF_FLOAT) {
      return arrow::util::Float16::FromBits(array_.data()->GetValues<uint16_t>(1)[row]).ToDouble();
    }
    Int128 stored = 0;
    with_integers(array_, [&](auto value_at) { stored = value_at(row); });
    return decimal_to_double(stored, scale_of(from_));
  }

  // Rounds once, by way of text where dividing would round twice.
  static double decimal_to_double(Int128 stored, int scale) {
    constexpr Int128 kExact = Int128{1} << 53;
    if (scale == 0 || (scale <= 22 && -kExact <= stored && stored <= kExact)) {
      return static_cast<double>(stored) / static_cast<double>(power_of_ten(scale));
    }
    TextBuffer buffer;
    double value = 0;
    parse_double(format_stored(Type::decimal(kMaxDecimalDigits, scale), stored, buffer), value);
    return value;
  }

  // A fraction stands for the shortest decimal that reads back as it: 0.1 fits DECIMAL(2,1).
  Int128 from_real(size_t row) const {
    const double real = to_double(row);
    const bool single = from_.id() == ArrowId::FLOAT;
    const std::string text = real == std::trunc(real) ? fmt::format("{:.0f}", real)
                             : single                 ? fmt::format("{}", static_cast<float>(real))
                                                      : fmt::format("{}", real);
    Int128 stored = 0;
    if (!parse_stored(Type::decimal(kMaxDecimalDigits, to_.scale), text, stored) ||
        !to_.range().contains(stored)) {
      refuse(row, "is out of range for");
    }
    const double back = decimal_to_double(stored, to_.scale);
    if ((single ? static_cast<float>(back) : back) != real) {
      refuse(row, "has more digits than fit in");
    }
    return stored;
  }

  [[noreturn]] void refuse(size_t row, const char* problem) const {
    const auto value = array_.GetScalar(static_cast<int64_t>(row)).ValueOrDie();
    throw BadValue{row, fmt::format("{} {} {}", value->ToString(), problem, to_.to_string())};
  }

  const arrow::Array& array_;
  const arrow::DataType& from_;
  Type to_;
  Nanoseconds nanoseconds_;
  size_t rows_;
  Block values_;
  Block validity_;
  Column& out_;
};

}  // namespace

void append_array(const arrow::Array& array, Column& out, Nanoseconds nanoseconds) {
  Converter(array, out, nanoseconds).append();
}

}  // namespace crosswind
