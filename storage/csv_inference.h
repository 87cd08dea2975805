// The type of a CSV column, from all of its values.
//
// A type is chosen only if the reader that loads the column takes every value without changing it.
// So 007 is text, and digits that a BIGINT or a DOUBLE would lose make a DECIMAL. (Arrow's own
// inference makes numbers of them all, and in a stream it decides on the first block.)
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/type.h"

namespace crosswind {

class TypeEvidence {
 public:
  // The text is not NULL.
  void add(std::string_view text, std::optional<char> decimal_separator);
  void merge(const TypeEvidence& other);

  // VARCHAR if there was no value.
  Type type() const;
  // Nothing more can change the type.
  bool is_text() const { return possible_ == 0; }

 private:
  enum Kind : uint8_t {
    Boolean = 1,
    BigInt = 2,
    Double = 4,
    Decimal = 8,
    Date = 16,
    Timestamp = 32,
    Time = 64
  };

  int kinds_of(std::string_view text, std::optional<char> decimal_separator);
  int kinds_of_number(std::string_view number);

  int possible_ = ~0;
  bool has_fraction_ = false;  // Or an exponent.
  size_t whole_digits_ = 0;
  size_t scale_ = 0;
};

}  // namespace crosswind
