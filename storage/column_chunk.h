// One column of one micro-partition, in memory and still encoded. Scans compute on it as it is.
//
// Every array is aligned to 64 bytes, and kPadding bytes beyond its end may be read. A NULL's
// place holds the base, code 0, 0.0 or the empty string.
#pragma once

#include <cstdint>

#include "core/string_view.h"
#include "core/type.h"

namespace crosswind {

enum class Encoding : uint8_t {
  Constant,          // `integers`, of width 0.
  FrameOfReference,  // `integers`, one per row.
  RunLength,         // `integers`, one per run, and `run_ends`.
  Plain,             // `doubles` or `strings`, one per row.
  Dictionary,        // `strings`, sorted, distinct and never none; `integers` holds a code per row.
};

// Value i is base + the unsigned integer of `width` bytes (0, 1, 2, 4, 8 or 16) at position i.
// The base is the least value, and zero for codes.
struct PackedIntegers {
  Int128 base = 0;
  uint8_t width = 0;
  const void* data = nullptr;
};

// Calls `visit(T{})` with the unsigned type of 1, 2, 4, 8 or 16 bytes.
template <class Visitor>
void with_width(size_t width, Visitor&& visit) {
  switch (width) {
    case 1:
      return visit(uint8_t{});
    case 2:
      return visit(uint16_t{});
    case 4:
      return visit(uint32_t{});
    case 8:
      return visit(uint64_t{});
    default:
      return visit(UInt128{});
  }
}

// Strings back to back, so that a search can run across all of them at once.
struct PackedStrings {
  uint32_t count = 0;
  const uint32_t* offsets = nullptr;  // count + 1 of them.
  const char* bytes = nullptr;

  std::string_view text(size_t i) const {
    return {bytes + offsets[i], offsets[i + 1] - offsets[i]};
  }
  StringView operator[](size_t i) const { return StringView(text(i)); }
};

struct ColumnChunk {
  Encoding encoding = Encoding::Constant;
  uint32_t rows = 0;
  const uint64_t* validity = nullptr;  // Bit i is set if row i has a value; null if all have.
  PackedIntegers integers;
  uint32_t runs = 0;
  const uint32_t* run_ends = nullptr;  // For each run, the row after its last.
  const double* doubles = nullptr;
  PackedStrings strings;
};

}  // namespace crosswind
