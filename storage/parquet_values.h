// Reads the first rows of a flat Parquet column in batches, below Arrow's arrays. Every row gets a
// value: under a NULL, a zero.
#pragma once

#include <parquet/column_reader.h>

#include <algorithm>
#include <span>
#include <utility>

#include "core/memory.h"
#include "storage/parquet_file.h"

namespace crosswind {

template <class ParquetType>
class ParquetValues {
 public:
  using Stored = ParquetType::c_type;

  ParquetValues(const ParquetFile& file, int group, int leaf, size_t rows)
      : reader_(std::static_pointer_cast<parquet::TypedColumnReader<ParquetType>>(
            file.reader().parquet_reader()->RowGroup(group)->Column(leaf))),
        valid_(rows),
        rows_(rows) {}

  size_t done() const { return done_; }
  size_t nulls() const { return nulls_; }
  // For all the rows so far.
  const bool* validity() const { return nulls_ > 0 ? valid_.as<bool>() : nullptr; }

  std::span<const Stored> next_values() {
    int64_t values = 0;
    const int64_t rows =
        reader_->ReadBatch(wanted(), levels_.data(), nullptr, values_.data(), &values);
    return spread(values_.data(), values, rows);
  }

  std::span<const int32_t> next_codes() {
    int64_t values = 0;
    const int64_t rows = reader_->ReadBatchWithDictionary(
        wanted(), levels_.data(), nullptr, codes_.data(), &values, &entries_, &entry_count_);
    return spread(codes_.data(), values, rows);
  }

  // Known once some codes have been read.
  std::span<const Stored> dictionary() const {
    return {entries_, static_cast<size_t>(entry_count_)};
  }

 private:
  static constexpr size_t kBatchRows = 4096;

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

  std::shared_ptr<parquet::TypedColumnReader<ParquetType>> reader_;
  std::vector<int16_t> levels_ = std::vector<int16_t>(kBatchRows);
  std::vector<Stored> values_ = std::vector<Stored>(kBatchRows);
  std::vector<int32_t> codes_ = std::vector<int32_t>(kBatchRows);
  const Stored* entries_ = nullptr;
  int32_t entry_count_ = 0;
  Block valid_;
  size_t rows_;
  size_t done_ = 0;
  size_t nulls_ = 0;
};

}  // namespace crosswind
