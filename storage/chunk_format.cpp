#include "storage/chunk_format.h"

#include <algorithm>
#include <array>
#include <type_traits>

#include "core/error.h"

namespace crosswind {
namespace {

static_assert(std::has_unique_object_representations_v<ChunkHeader>, "no undefined bytes on disk");

enum Part { kHeader, kValidity, kIntegers, kRunEnds, kDoubles, kOffsets, kText, kParts };

struct Layout {
  explicit Layout(const ChunkHeader& header) {
    const size_t rows = header.rows;
    sizes[kHeader] = sizeof header;
    sizes[kValidity] = header.has_nulls ? (rows + 63) / 64 * sizeof(uint64_t) : 0;
    sizes[kIntegers] = (header.runs > 0 ? header.runs : rows) * header.width;
    sizes[kRunEnds] = header.runs * sizeof(uint32_t);
    sizes[kDoubles] = header.doubles * sizeof(double);
    sizes[kOffsets] = header.strings > 0 ? (header.strings + 1) * sizeof(uint32_t) : 0;
    sizes[kText] = header.text_bytes;
    for (size_t part = 0; part < kParts; ++part) {
      starts[part + 1] = starts[part] + (sizes[part] + 63) / 64 * 64;
    }
  }

  std::array<size_t, kParts> sizes{};
  std::array<size_t, kParts + 1> starts{};
};

}  // namespace

Block allocate_chunk(const ChunkHeader& header, MemoryBudget* budget) {
  const Layout layout(header);
  Block block(layout.starts.back(), budget);
  for (size_t part = 0; part < kParts; ++part) {
    const size_t end = layout.starts[part] + layout.sizes[part];
    std::memset(block.data() + end, 0, layout.starts[part + 1] - end);
  }
  *block.as<ChunkHeader>() = header;
  return block;
}

uint8_t packed_width(UInt128 greatest) {
  uint8_t width = 0;
  while (width < 16 && greatest >> (8 * width) != 0) {
    width = std::max(1, 2 * width);
  }
  return width;
}

void mark_validity(const ColumnChunk& chunk, size_t first, const bool* valid, size_t count) {
  auto* words = const_cast<uint64_t*>(chunk.validity);
  for (size_t done = 0; words != nullptr && done < count;) {
    const size_t row = first + done;
    const size_t bits = std::min(64 - row % 64, count - done);
    uint64_t word = valid == nullptr ? ~uint64_t{0} >> (64 - bits) : 0;
    for (size_t bit = 0; valid != nullptr && bit < bits; ++bit) {
      word |= uint64_t{valid[done + bit]} << bit;
    }
    words[row / 64] = (row % 64 == 0 ? 0 : words[row / 64]) | word << (row % 64);
    done += bits;
  }
}

ColumnChunk view_chunk(const Block& block) {
  const ChunkHeader& header = *block.as<ChunkHeader>();
  const Layout layout(header);
  ensure(layout.starts.back() == block.size(), "a chunk's header disagrees with its size");
  const auto start = [&](Part part) -> const void* { return block.data() + layout.starts[part]; };
  return {
      .encoding = header.encoding,
      .rows = header.rows,
      .validity = header.has_nulls ? static_cast<const uint64_t*>(start(kValidity)) : nullptr,
      .integers = {header.base, header.width, start(kIntegers)},
      .runs = header.runs,
      .run_ends = static_cast<const uint32_t*>(start(kRunEnds)),
      .doubles = static_cast<const double*>(start(kDoubles)),
      .strings = {header.strings, static_cast<const uint32_t*>(start(kOffsets)),
                  static_cast<const char*>(start(kText))},
  };
}

}  // namespace crosswind
