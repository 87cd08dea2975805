// The VARCHAR chunks of a Parquet file, read below Arrow's arrays: that saves two copies of plain
// text, and lets codes stay codes.
#include <arrow/util/utf8.h>
#include <parquet/column_reader.h>

#include <algorithm>
#include <utility>

#include "storage/chunk_format.h"
#include "storage/encode.h"
#include "storage/parquet_chunk.h"

namespace crosswind {
namespace {

constexpr size_t kBatchRows = 4096;

// Reads a column in batches, with a value for every row: under a NULL, a zero.
class TextReader {
 public:
  TextReader(const ParquetFile& file, int group, int leaf, size_t rows)
      : reader_(std::static_pointer_cast<parquet::ByteArrayReader>(
            file.reader().parquet_reader()->RowGroup(group)->Column(leaf))),
        valid_(rows),
        rows_(rows) {}

  size_t done() const { return done_; }
  size_t nulls() const { return nulls_; }
  // For all the rows so far.
  const bool* validity() const { return nulls_ > 0 ? valid_.as<bool>() : nullptr; }

  std::span<const parquet::ByteArray> next_texts() {
    int64_t values = 0;
    const int64_t rows =
        reader_->ReadBatch(wanted(), levels_.data(), nullptr, texts_.data(), &values);
    return spread(texts_.data(), values, rows);
  }

  std::span<const int32_t> next_codes() {
    int64_t values = 0;
    const int64_t rows = reader_->ReadBatchWithDictionary(
        wanted(), levels_.data(), nullptr, codes_.data(), &values, &entries_, &entry_count_);
    return spread(codes_.data(), values, rows);
  }

  // Known once some codes have been read.
  std::span<const parquet::ByteArray> dictionary() const {
    return {entries_, static_cast<size_t>(entry_count_)};
  }

 private:
  int64_t wanted() const { return static_cast<int64_t>(std::min(kBatchRows, rows_ - done_)); }

  template <class T>
  std::span<const T> spread(T* values, size_t count, size_t rows) {
    bool* valid = valid_.as<bool>() + done_;
    const auto promised = [&] { return std::count(levels_.data(), levels_.data() + rows, 1); };
    if (rows == 0 || (count < rows && std::cmp_not_equal(promised(), count))) {
      throw parquet::ParquetException("it has fewer values than it declares");
    }
    done_ += rows;
    nulls_ += rows - count;
    std::fill_n(valid, rows, true);
    for (size_t row = rows; row > count;) {
      --row;
      valid[row] = levels_[row] == 1;
      values[row] = valid[row] ? values[--count] : T{};
    }
    return {values, rows};
  }

  std::shared_ptr<parquet::ByteArrayReader> reader_;
  std::vector<int16_t> levels_ = std::vector<int16_t>(kBatchRows);
  std::vector<parquet::ByteArray> texts_{kBatchRows};
  std::vector<int32_t> codes_ = std::vector<int32_t>(kBatchRows);
  const parquet::ByteArray* entries_ = nullptr;
  int32_t entry_count_ = 0;
  Block valid_;
  size_t rows_;
  size_t done_ = 0;
  size_t nulls_ = 0;
};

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
    for (const parquet::ByteArray& value : reader.next_texts()) {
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
