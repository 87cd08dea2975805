#include "storage/decode.h"

#include <algorithm>
#include <array>

#include "storage/chunk_format.h"

namespace crosswind {
namespace {

constexpr size_t kBatch = 1024;

template <class T>
void unpack(const PackedIntegers& integers, size_t first, size_t count, T* out) {
  const auto base = static_cast<UInt128>(integers.base);
  if (integers.width == 0) {
    std::fill_n(out, count, static_cast<T>(base));
    return;
  }
  with_width(integers.width, [&]<class Packed>(Packed) {
    const Packed* packed = static_cast<const Packed*>(integers.data) + first;
    for (size_t i = 0; i < count; ++i) {
      out[i] = static_cast<T>(base + packed[i]);
    }
  });
}

template <class T>
void decode_batch(const ColumnChunk& chunk, size_t first, size_t count, T* out) {
  if (chunk.encoding != Encoding::RunLength) {
    unpack(chunk.integers, first, count, out);
    return;
  }
  const uint32_t* ends = chunk.run_ends;
  size_t run = std::upper_bound(ends, ends + chunk.runs, first) - ends;
  for (size_t done = 0; done < count; ++run) {
    const size_t end = std::min(count, ends[run] - first);
    T value{};
    unpack(chunk.integers, run, 1, &value);
    std::fill(out + done, out + end, value);
    done = end;
  }
}

void decode_batch(const ColumnChunk& chunk, size_t first, size_t count, double* out) {
  std::copy_n(chunk.doubles + first, count, out);
}

void decode_batch(const ColumnChunk& chunk, size_t first, size_t count, StringView* out) {
  const bool coded = chunk.encoding == Encoding::Dictionary;
  std::array<uint32_t, kBatch> codes;
  unpack(chunk.integers, first, count, codes.data());
  for (size_t i = 0; i < count; ++i) {
    out[i] = chunk.strings[coded ? codes[i] : first + i];
  }
}

}  // namespace

void decode(const ColumnChunk& chunk, size_t first, size_t count, Column& out) {
  with_physical(out.type().physical(), [&]<class T>(T) {
    std::array<T, kBatch> values;
    std::array<bool, kBatch> valid;
    for (size_t row = first; row < first + count; row += kBatch) {
      const size_t size = std::min(kBatch, first + count - row);
      decode_batch(chunk, row, size, values.data());
      for (size_t i = 0; chunk.validity != nullptr && i < size; ++i) {
        valid[i] = (chunk.validity[(row + i) / 64] >> ((row + i) % 64) & 1) != 0;
      }
      out.append(values.data(), chunk.validity != nullptr ? valid.data() : nullptr, size);
    }
  });
}

}  // namespace crosswind
