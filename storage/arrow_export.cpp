#include "storage/arrow_export.h"

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>

#include "core/error.h"
#include "core/interval.h"

namespace crosswind {
namespace {

using Chunks = std::shared_ptr<const std::vector<Chunk>>;
using BufferPtr = std::shared_ptr<arrow::Buffer>;

constexpr int64_t kNanosPerMicro = 1000;

// Memory that stays alive as long as its owner.
class BorrowedBuffer : public arrow::Buffer {
 public:
  BorrowedBuffer(const void* data, size_t size, std::shared_ptr<const void> owner)
      : Buffer(static_cast<const uint8_t*>(data), static_cast<int64_t>(size)),
        owner_(std::move(owner)) {}

 private:
  std::shared_ptr<const void> owner_;
};

// `fill` is given room for that many values.
template <class T, class Fill>
BufferPtr make_buffer(size_t count, Fill fill) {
  auto block = std::make_shared<Block>(count * sizeof(T));
  fill(block->as<T>());
  return std::make_shared<BorrowedBuffer>(block->data(), block->size(), block);
}

BufferPtr pack_bits(const bool* flags, size_t count) {
  return make_buffer<uint8_t>((count + 7) / 8, [&](uint8_t* bits) {
    std::fill_n(bits, (count + 7) / 8, 0);
    for (size_t i = 0; i < count; ++i) {
      bits[i / 8] |= uint8_t{flags[i]} << (i % 8);
    }
  });
}

template <class To, class From>
BufferPtr convert(std::span<const From> values) {
  return make_buffer<To>(values.size(), [&](To* out) { std::ranges::copy(values, out); });
}

BufferPtr interval_buffer(std::span<const Int128> values) {
  using Fields = arrow::MonthDayNanoIntervalType::MonthDayNanos;
  return make_buffer<Fields>(values.size(), [&](Fields* out) {
    for (const Int128 stored : values) {
      const Interval interval = Interval::from_stored(stored);
      *out++ = {interval.months, interval.days, interval.micros * kNanosPerMicro};
    }
  });
}

// Arrow's times end before midnight, and its intervals count nanoseconds in 64 bits.
void check_fits_arrow(const Column& column, const std::string& name) {
  const auto check = [&]<class T>(std::span<const T> values, auto fits) {
    if (const auto odd = std::ranges::find_if_not(values, fits); odd != values.end()) {
      throw Error(ErrorKind::Data, "Arrow cannot hold {} of column \"{}\"; cast it to VARCHAR",
                  Value::of(column.type(), *odd).to_sql(), name);
    }
  };
  if (column.type() == kTime) {
    check(column.values<int64_t>(), [](int64_t micros) { return micros < kMicrosPerDay; });
  } else if (column.type() == kInterval) {
    check(column.values<Int128>(), [](Int128 stored) {
      return kBigInt.range().contains(Int128{Interval::from_stored(stored).micros} *
                                      kNanosPerMicro);
    });
  }
}

size_t text_bytes(const Column& column) {
  size_t bytes = 0;
  for (const StringView& text : column.values<StringView>()) {
    bytes += text.size();
  }
  return bytes;
}

template <class Offset>
void add_text_buffers(const Column& column, arrow::BufferVector& buffers) {
  const auto texts = column.values<StringView>();
  buffers.push_back(make_buffer<Offset>(texts.size() + 1, [&](Offset* offsets) {
    offsets[0] = 0;
    for (size_t i = 0; i < texts.size(); ++i) {
      offsets[i + 1] = offsets[i] + texts[i].size();
    }
  }));
  buffers.push_back(make_buffer<char>(text_bytes(column), [&](char* bytes) {
    for (const StringView& text : texts) {
      bytes = std::copy_n(text.data(), text.size(), bytes);
    }
  }));
}

std::shared_ptr<arrow::DataType> arrow_type(Type type, size_t column, const Chunks& chunks) {
  switch (type.id) {
    case TypeId::Boolean:
      return arrow::boolean();
    case TypeId::SmallInt:
      return arrow::int16();
    case TypeId::Integer:
      return arrow::int32();
    case TypeId::BigInt:
      return arrow::int64();
    case TypeId::Decimal:
      return arrow::decimal128(type.precision, type.scale);
    case TypeId::Real:
      return arrow::float32();
    case TypeId::Double:
      return arrow::float64();
    case TypeId::Date:
      return arrow::date32();
    case TypeId::Timestamp:
      return arrow::timestamp(arrow::TimeUnit::MICRO);
    case TypeId::Time:
      return arrow::time64(arrow::TimeUnit::MICRO);
    case TypeId::Interval:
      return arrow::month_day_nano_interval();
    case TypeId::Varchar:
      break;
  }
  const bool large = std::ranges::any_of(*chunks, [&](const Chunk& chunk) {
    return chunk.rows > 0 && text_bytes(chunk.columns[column]) > INT32_MAX;
  });
  return large ? arrow::large_utf8() : arrow::utf8();
}

// Makes each batch when it is asked for, and copies only what Arrow lays out differently.
class ChunkReader : public arrow::RecordBatchReader {
 public:
  ChunkReader(std::shared_ptr<arrow::Schema> schema, Chunks chunks)
      : schema_(std::move(schema)), chunks_(std::move(chunks)) {}

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override try {
    *batch = nullptr;
    while (*batch == nullptr && next_ < chunks_->size()) {
      if (const Chunk& chunk = (*chunks_)[next_++]; chunk.rows > 0) {
        arrow::ArrayDataVector arrays;
        for (int i = 0; i < schema_->num_fields(); ++i) {
          arrays.push_back(make_array(chunk.columns[i], schema_->field(i)->type()));
        }
        *batch = arrow::RecordBatch::Make(schema_, static_cast<int64_t>(chunk.rows), arrays);
      }
    }
    return arrow::Status::OK();
  } catch (const std::exception& error) {
    // The caller is C.
    return arrow::Status::OutOfMemory(error.what());
  }

 private:
  std::shared_ptr<arrow::ArrayData> make_array(const Column& column,
                                               const std::shared_ptr<arrow::DataType>& type) const {
    const size_t rows = column.size();
    const Physical physical = column.type().physical();
    arrow::BufferVector buffers{column.validity() ? pack_bits(column.validity(), rows) : nullptr};
    if (type->id() == arrow::Type::STRING) {
      add_text_buffers<int32_t>(column, buffers);
    } else if (type->id() == arrow::Type::LARGE_STRING) {
      add_text_buffers<int64_t>(column, buffers);
    } else if (column.type() == kBoolean) {
      buffers.push_back(pack_bits(column.values<bool>().data(), rows));
    } else if (column.type() == kSmallInt) {
      buffers.push_back(convert<int16_t>(column.values<int32_t>()));
    } else if (column.type() == kReal) {
      buffers.push_back(convert<float>(column.values<double>()));
    } else if (column.type() == kInterval) {
      buffers.push_back(interval_buffer(column.values<Int128>()));
    } else if (column.type().id == TypeId::Decimal && physical == Physical::Int64) {
      buffers.push_back(convert<Int128>(column.values<int64_t>()));
    } else {
      buffers.push_back(
          std::make_shared<BorrowedBuffer>(column.data(), rows * width_of(physical), chunks_));
    }
    return arrow::ArrayData::Make(type, static_cast<int64_t>(rows), std::move(buffers));
  }

  std::shared_ptr<arrow::Schema> schema_;
  Chunks chunks_;
  size_t next_ = 0;
};

}  // namespace

void export_stream(const std::vector<std::string>& names, const std::vector<Type>& types,
                   Chunks chunks, ArrowArrayStream* out) {
  arrow::FieldVector fields;
  for (size_t column = 0; column < names.size(); ++column) {
    for (const Chunk& chunk : *chunks) {
      if (chunk.rows > 0) {
        check_fits_arrow(chunk.columns[column], names[column]);
      }
    }
    fields.push_back(arrow::field(names[column], arrow_type(types[column], column, chunks)));
  }
  const arrow::Status status = arrow::ExportRecordBatchReader(
      std::make_shared<ChunkReader>(arrow::schema(std::move(fields)), std::move(chunks)), out);
  ensure(status.ok(), "Arrow refused a result's stream");
}

}  // namespace crosswind
