// The VARCHAR chunks of a Parquet file, read below Arrow's arrays: that saves two copies of plain
// text, and lets codes stay codes.
#include <arrow/util/utf8.h>

#include <algorithm>

#include "storage/chunk_format.h"
#include "storage/encode.h"
#include "storage/parquet_chunk.h"
#include "storage/parquet_values.h"

namespace crosswind {
namespace {

using TextReader = ParquetValues<parquet::ByteArrayType>;

// A chunk with a row for each entry, so its codes translate the file's into sorted ones.
Block sort_dictionary(std::span<const parquet::ByteArray> entries) {
  std::vector<StringView> texts(std::max<size_t>(entries.size(), 1));
  std::ranges::transform(entries, texts.begin(), [](const parquet::ByteArray& entry) {
    return StringView(std::string_view(entry));
  });
  Column column(kVarchar);
  try {
    append_texts(texts, nullptr, column);
  } catch (const BadValue& bad) {
    throw parquet::ParquetException("in a dictionary, ", bad.problem);
  }
  return encode(column, nullptr).chunk;
}

// `offsets` has one more element than there are strings.
void fill_strings(const PackedStrings& strings, const uint32_t* offsets, const char* bytes) {
  std::copy_n(offsets, strings.count + 1, const_cast<uint32_t*>(strings.offsets));
  std::copy_n(bytes, offsets[strings.count], const_cast<char*>(strings.bytes));
}

// All at once, which proves each of them valid unless one starts within a character.
void check_utf8(const PackedStrings& strings) {
  arrow::util::InitializeUTF8();
  const std::string_view all(strings.bytes, strings.offsets[strings.count]);
  const auto is_within_character = [&](uint32_t offset) {
    return offset < all.size() && (all[offset] & 0xC0) == 0x80;
  };
  if (arrow::util::ValidateUTF8(all) &&
      std::none_of(strings.offsets, strings.offsets + strings.count, is_within_character)) {
    return;
  }
  size_t row = 0;
  while (arrow::util::ValidateUTF8(strings.text(row))) {
    ++row;
  }
  throw BadValue{row, quote_excerpt(strings.text(row)) + " is not valid UTF-8"};
}

}  // namespace

// Nothing if the dictionary turns out too large.
std::optional<Block> ParquetChunk::read_coded_text(uint32_t rows) const {
  TextReader reader(file_, group_, leaf_, rows);
  std::span<const int32_t> codes = reader.next_codes();
  const Block sorted_block = sort_dictionary(reader.dictionary());
  const ColumnChunk sorted = view_chunk(sorted_block);
  if (sorted.encoding != Encoding::Dictionary) {
    return std::nullopt;
  }
  Block block = allocate_chunk({.rows = rows,
                                .strings = sorted.strings.count,
                                .text_bytes = sorted.strings.offsets[sorted.strings.count],
                                .encoding = Encoding::Dictionary,
                                .width = sorted.integers.width,
                                .has_nulls = may_have_nulls()},
                               nullptr);
  const ColumnChunk chunk = view_chunk(block);
  fill_strings(chunk.strings, sorted.strings.offsets, sorted.strings.bytes);
  for (size_t first = 0;; first = reader.done(), codes = reader.next_codes()) {
    uint32_t greatest = 0;
    for (const int32_t code : codes) {
      greatest = std::max<uint32_t>(greatest, code);
    }
    if (greatest >= sorted.rows) {
      throw parquet::ParquetException("a code is not in its dictionary");
    }
    if (chunk.integers.width > 0) {
      with_width(chunk.integers.width, [&]<class T>(T) {
        const auto* translation = static_cast<const T*>(sorted.integers.data);
        const bool* valid = reader.validity();
        T* out = static_cast<T*>(const_cast<void*>(chunk.integers.data)) + first;
        for (size_t i = 0, count = codes.size(); i < count; ++i) {
          out[i] = valid == nullptr || valid[first + i] ? translation[codes[i]] : 0;
        }
      });
    }
    if (reader.done() == rows) {
      break;
    }
  }
  check_nulls(rows, reader.nulls());
  mark_validity(chunk, 0, reader.validity(), rows);
  return block;
}

Block ParquetChunk::read_plain_text(uint32_t rows) const {
  TextReader reader(file_, group_, leaf_, rows);
  const Block offsets((size_t{rows} + 1) * sizeof(uint32_t));
  uint32_t* next_offset = offsets.as<uint32_t>();
  Block text(1 << 20);
  size_t size = 0;
  while (reader.done() < rows) {
    for (const parquet::ByteArray& value : reader.next_values()) {
      if (size + value.len > INT32_MAX) {
        throw BadValue{0, "its row group has over 2 GiB of text; load the file with COPY"};
      }
      if (size + value.len > text.size()) {
        Block larger(2 * (size + value.len));
        std::copy_n(text.data(), size, larger.data());
        text = std::move(larger);
      }
      *next_offset++ = size;
      std::copy_n(value.ptr, value.len, text.as<uint8_t>() + size);
      size += value.len;
    }
  }
  *next_offset = size;
  check_nulls(rows, reader.nulls());
  Block block = allocate_chunk({.rows = rows,
                                .strings = rows,
                                .text_bytes = static_cast<uint32_t>(size),
                                .encoding = Encoding::Plain,
                                .has_nulls = may_have_nulls()},
                               nullptr);
  const ColumnChunk chunk = view_chunk(block);
  fill_strings(chunk.strings, offsets.as<uint32_t>(), text.as<char>());
  check_utf8(chunk.strings);
  mark_validity(chunk, 0, reader.validity(), rows);
  return block;
}

}  // namespace crosswind
