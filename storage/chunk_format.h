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

// The fewest bytes, of 0, 1, 2, 4, 8 and 16, that hold the number.
uint8_t packed_width(UInt128 greatest);

// Fills in the validity of a new chunk, if it has any, in order of rows. `valid` may be null.
void mark_validity(const ColumnChunk& chunk, size_t first, const bool* valid, size_t count);

// The result points into the block.
ColumnChunk view_chunk(const Block& block);

}  // namespace crosswind
