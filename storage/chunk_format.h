// The bytes of a column chunk, which are the same on disk and in memory: a header, then each array
// that the encoding has, starting on a multiple of 64 bytes. Gaps are zero.
#pragma once

#include "core/memory.h"
#include "storage/column_chunk.h"

namespace crosswind {

// Says how long each array is. Arrays that the encoding lacks have no elements.
struct ChunkHeader {
  Int128 base = 0;
  uint32_t rows = 0;
  uint32_t runs = 0;
  uint32_t doubles = 0;
  uint32_t strings = 0;
  uint32_t text_bytes = 0;
  Encoding encoding = Encoding::Constant;
  uint8_t width = 0;
  bool has_nulls = false;
  uint8_t unused[9] = {};
};

// Room for a chunk, with the header written and the arrays left to fill through view_chunk().
Block allocate_chunk(const ChunkHeader& header, MemoryBudget* budget);

// The result points into the block.
ColumnChunk view_chunk(const Block& block);

// Calls `visit(T{})` with the unsigned integer type of a PackedIntegers::width other than zero.
template <class Visitor>
void with_width(uint8_t width, Visitor&& visit) {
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

}  // namespace crosswind
