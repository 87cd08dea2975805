#include "storage/arrow_import.h"

#include <arrow/array.h>
#include <arrow/scalar.h>
#include <arrow/type.h>

#include <algorithm>
#include <cmath>

#include "core/calendar.h"
#include "core/error.h"
#include "core/text.h"
#include "storage/field_import.h"

namespace crosswind {
namespace {

using ArrowId = arrow::Type;

bool is_text(const arrow::DataType& type) {
  return arrow::is_base_binary_like(type.id()) || arrow::is_binary_view_like(type.id());
}

bool is_real(const arrow::DataType& type) {
  return type.id() == ArrowId::FLOAT || type.id() == ArrowId::DOUBLE;
}

int scale_of(const arrow::DataType& type) {
  return arrow::is_decimal(type.id()) ? static_cast<const arrow::DecimalType&>(type).scale() : 0;
}

bool is_exact_number(const arrow::DataType& type) {
  return arrow::is_integer(type.id()) ||
         (arrow::is_decimal(type.id()) && type.id() != ArrowId::DECIMAL256 && scale_of(type) >= 0 &&
          scale_of(type) <= kMaxDecimalDigits);
}

// How many stored units make a day, or the number one.
Int128 units_of(const arrow::DataType& type) {
  if (type.id() == ArrowId::TIMESTAMP) {
    return 86'400 * power_of_ten(3 * static_cast<const arrow::TimestampType&>(type).unit());
  }
  return power_of_ten(scale_of(type));
}

Int128 units_of(Type type) { return type == kTimestamp ? kMicrosPerDay : power_of_ten(type.scale); }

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
  Converter(const arrow::Array& array, Column& out)
      : array_(array),
        from_(*array.type()),
        to_(out.type()),
        rows_(array.length()),
        values_(rows_ * sizeof(Int128)),
        out_(out) {
    if (array.null_count() > 0) {
      validity_ = Block(rows_);
      for (int64_t row = 0; row < array.length(); ++row) {
        validity_.as<bool>()[row] = array.IsValid(row);
      }
    }
  }

  void append() {
    if (from_.id() == ArrowId::NA) {
      std::memset(values_.data(), 0, values_.size());
    } else if (is_text(from_) || from_.id() == ArrowId::DICTIONARY) {
      gather_texts();
      append_texts({values_.as<StringView>(), rows_}, validity(), out_);
      return;
    } else if (to_ == kDouble) {
      convert_each<double>([&](size_t row) { return to_double(row); });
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

  void gather_texts() {
    if (from_.id() != ArrowId::DICTIONARY) {
      read_texts(array_, values_.as<StringView>());
      return;
    }
    const auto& coded = static_cast<const arrow::DictionaryArray&>(array_);
    std::vector<StringView> entries(coded.dictionary()->length());
    read_texts(*coded.dictionary(), entries.data());
    with_integers(*coded.indices(), [&](auto code_at) {
      convert_each<StringView>([&, code_at, all = std::span(entries)](size_t row) {
        const auto code = static_cast<size_t>(code_at(row));
        if (code >= all.size()) {
          throw BadValue{row, "the file's dictionary has no such entry"};
        }
        return all[code];
      });
    });
  }

  template <class T>
  void convert_to_integers() {
    if (is_real(from_)) {
      convert_each<T>([&](size_t row) { return from_real(row); });
      return;
    }
    // One unit is always a multiple of the other.
    const Int128 divisor = std::max<Int128>(units_of(from_) / units_of(to_), 1);
    const Int128 factor = std::max<Int128>(units_of(to_) / units_of(from_), 1);
    const Range legal{to_.range().min / factor, to_.range().max / factor};
    with_integers(array_, [&](auto value_at) {
      convert_each<T>([=, this](size_t row) {
        Int128 value = value_at(row);
        if (divisor > 1) {
          if (value % divisor != 0) {
            refuse(row, "has more digits than fit in");
          }
          value /= divisor;
        }
        if (!legal.contains(value)) [[unlikely]] {
          refuse(row, "is out of range for");
        }
        return value * factor;
      });
    });
  }

  double to_double(size_t row) const {
    if (from_.id() == ArrowId::DOUBLE) {
      return array_.data()->GetValues<double>(1)[row];
    }
    if (from_.id() == ArrowId::FLOAT) {
      return array_.data()->GetValues<float>(1)[row];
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
  size_t rows_;
  Block values_;
  Block validity_;
  Column& out_;
};

}  // namespace

bool is_convertible(const arrow::DataType& from, Type to) {
  switch (from.id()) {
    case ArrowId::NA:
      return true;
    case ArrowId::DICTIONARY:
      return is_text(*static_cast<const arrow::DictionaryType&>(from).value_type());
    case ArrowId::BOOL:
      return to == kBoolean;
    case ArrowId::DATE32:
    case ArrowId::TIMESTAMP:
      return to.is_temporal();
    default:
      return is_text(from) || (to.is_number() && (is_exact_number(from) || is_real(from)));
  }
}

void append_array(const arrow::Array& array, Column& out) { Converter(array, out).append(); }

}  // namespace crosswind
