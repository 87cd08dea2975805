#include "core/column.h"

#include <algorithm>
#include <type_traits>

namespace crosswind {

Value load_value(Type type, Physical physical, const void* address) {
  return with_physical(physical, [&]<class T>(T value) {
    std::memcpy(&value, address, sizeof value);
    if constexpr (std::is_same_v<T, StringView>) {
      return Value::text(std::string(value.view()));
    } else if constexpr (std::is_same_v<T, double>) {
      return Value::real(value, type);
    } else {
      return Value::of(type, value);
    }
  });
}

void store_value(const Value& value, Physical physical, void* address) {
  with_physical(physical, [&]<class T>(T stored) {
    if (!value.is_null()) {
      if constexpr (std::is_same_v<T, StringView>) {
        stored = StringView(value.as_text());
      } else if constexpr (std::is_same_v<T, double>) {
        stored = value.as_double();
      } else {
        stored = static_cast<T>(value.as_integer());
      }
    }
    std::memcpy(address, &stored, sizeof stored);
  });
}

Value Column::at(size_t row) const {
  const Physical physical = type_.physical();
  return is_null(row) ? Value::null(type_)
                      : load_value(type_, physical, values_.data() + row * width_of(physical));
}

void Column::reserve(size_t rows) {
  if (rows <= capacity_) {
    return;
  }
  const auto regrow = [&](Block& block, size_t width) {
    Block larger(rows * width, budget_);
    std::copy_n(block.data(), size_ * width, larger.data());
    block = std::move(larger);
  };
  regrow(values_, width_of(type_.physical()));
  if (validity() != nullptr) {
    regrow(validity_, 1);
  }
  capacity_ = rows;
}

void Column::append(const void* values, const bool* valid, size_t count) {
  if (count == 0) {
    return;
  }
  if (size_ + count > capacity_) {
    reserve(std::max(size_ + count, 2 * capacity_));
  }
  const size_t width = width_of(type_.physical());
  std::memcpy(values_.data() + size_ * width, values, count * width);
  mark_validity(valid, count);
  if (type_ == kVarchar) {
    for (StringView& text : std::span(values_.as<StringView>() + size_, count)) {
      text = strings_.keep(text);
    }
    strings_.check();
  }
  size_ += count;
}

void Column::append(const Column& other, size_t first, size_t count) {
  append(other.values_.data() + first * width_of(type_.physical()),
         other.validity() != nullptr ? other.validity() + first : nullptr, count);
}

void Column::append(const Value& value) {
  Int128 cell = 0;
  const bool valid = !value.is_null();
  store_value(value, type_.physical(), &cell);
  append(&cell, &valid, 1);
}

void Column::mark_validity(const bool* valid, size_t count) {
  if (valid == nullptr || std::memchr(valid, 0, count) == nullptr) {
    if (validity() != nullptr) {
      std::fill_n(validity_.as<bool>() + size_, count, true);
    }
    return;
  }
  if (validity() == nullptr) {
    validity_ = Block(capacity_, budget_);
    std::fill_n(validity_.as<bool>(), size_, true);
  }
  std::copy_n(valid, count, validity_.as<bool>() + size_);
  const size_t width = width_of(type_.physical());
  for (size_t i = 0; i < count; ++i) {
    if (!valid[i]) {
      std::memset(values_.data() + (size_ + i) * width, 0, width);
    }
  }
}

}  // namespace crosswind
