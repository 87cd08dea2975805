#include "storage/chunk_format.h"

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
