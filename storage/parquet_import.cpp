#include "storage/parquet_import.h"

#include <arrow/array.h>
#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/exception.h>

#include "core/error.h"
#include "storage/arrow_import.h"
#include "storage/field_import.h"

namespace crosswind {
namespace {

// Small enough for a batch to be converted while it is still in the CPU's cache.
constexpr int64_t kBatchRows = 8192;
// Partitions that straddle two stripes are copied once more, so a stripe should hold several.
constexpr uint64_t kStripeRows = 200'000;

// Consecutive row groups that one thread reads.
struct Stripe {
  std::vector<int> row_groups;
  uint64_t first_row = 0;
  uint64_t end_row = 0;
};

std::vector<Stripe> cut_stripes(const parquet::FileMetaData& metadata) {
  std::vector<Stripe> stripes(1);
  for (int group = 0; group < metadata.num_row_groups(); ++group) {
    if (const uint64_t row = stripes.back().end_row;
        row - stripes.back().first_row >= kStripeRows) {
      stripes.push_back({.first_row = row, .end_row = row});
    }
    stripes.back().row_groups.push_back(group);
    stripes.back().end_row += metadata.RowGroup(group)->num_rows();
  }
  return stripes;
}

class ParquetImport {
 public:
  ParquetImport(const std::filesystem::path& path, PartitionWriter& writer)
      : path_(path), writer_(writer), file_(take(arrow::io::ReadableFile::Open(path.string()))) {
    properties_.set_batch_size(kBatchRows);
    properties_.set_pre_buffer(false);
    properties_.set_smallest_decimal_enabled(true);
    // Nanoseconds would wrap around outside the years 1677 to 2262.
    properties_.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
    const auto reader = open();
    metadata_ = reader->parquet_reader()->metadata();
    choose_fields(reader->manifest());
  }

  void run() {
    const std::vector<Stripe> stripes = cut_stripes(*metadata_);
    std::vector<std::unique_ptr<parquet::arrow::FileReader>> readers(writer_.context().threads());
    writer_.context().parallel_for(stripes.size(), [&](size_t task, size_t worker) {
      if (readers[worker] == nullptr) {
        readers[worker] = open();
      }
      read(*readers[worker], stripes[task]);
    });
  }

 private:
  template <class T>
  static T take(arrow::Result<T> result) {
    PARQUET_THROW_NOT_OK(result.status());
    return std::move(result).ValueUnsafe();
  }

  std::unique_ptr<parquet::arrow::FileReader> open() const {
    parquet::ReaderProperties reading;
    // Otherwise a row group of any size is read whole.
    reading.enable_buffered_stream();
    reading.set_buffer_size(256 << 10);
    reading.set_page_checksum_verification(true);
    parquet::arrow::FileReaderBuilder builder;
    PARQUET_THROW_NOT_OK(builder.Open(file_, reading, metadata_));
    return take(builder.properties(properties_)->Build());
  }

  void choose_fields(const parquet::arrow::SchemaManifest& manifest) {
    std::vector<std::string> names;
    for (const auto& field : manifest.schema_fields) {
      names.push_back(field.field->name());
    }
    const std::vector<size_t> positions = match_fields(path_, names, writer_.columns());
    for (size_t i = 0; i < positions.size(); ++i) {
      const parquet::arrow::SchemaField& field = manifest.schema_fields[positions[i]];
      const ColumnDefinition& column = writer_.columns()[i];
      if (!is_convertible(*field.field->type(), column.type)) {
        throw Error(ErrorKind::Data, "'{}', column \"{}\": {} cannot be loaded as {}",
                    path_.string(), column.name, field.field->type()->ToString(),
                    column.type.to_string());
      }
      const auto known = std::ranges::find(leaves_, field.column_index);
      sources_.push_back(static_cast<int>(known - leaves_.begin()));
      if (known == leaves_.end()) {
        leaves_.push_back(field.column_index);
      }
      properties_.set_read_dictionary(field.column_index, has_few_strings(field.column_index));
    }
  }

  // Only codes into a small dictionary take so little room, and reading them as such copies no
  // text. Arrow cannot do so for pages in a delta encoding.
  bool has_few_strings(int leaf) const {
    if (!metadata_->schema()->Column(leaf)->logical_type()->is_string()) {
      return false;
    }
    int64_t bytes = 0;
    for (int group = 0; group < metadata_->num_row_groups(); ++group) {
      const auto chunk = metadata_->RowGroup(group)->ColumnChunk(leaf);
      for (const parquet::Encoding::type encoding : chunk->encodings()) {
        if (encoding == parquet::Encoding::DELTA_BYTE_ARRAY ||
            encoding == parquet::Encoding::DELTA_LENGTH_BYTE_ARRAY) {
          return false;
        }
      }
      bytes += chunk->total_uncompressed_size();
    }
    return bytes < metadata_->num_rows() / 4 * 5;
  }

  void read(parquet::arrow::FileReader& reader, const Stripe& stripe) {
    const auto batches = take(reader.GetRecordBatchReader(stripe.row_groups, leaves_));
    std::shared_ptr<arrow::RecordBatch> batch;
    int64_t used = 0;
    for (uint64_t position = stripe.first_row; position < stripe.end_row;) {
      const size_t rows = std::min(writer_.room_at(position), stripe.end_row - position);
      Chunk piece = writer_.make_chunk(rows);
      while (piece.rows < rows) {
        writer_.context().check_cancelled();
        if (batch == nullptr || used == batch->num_rows()) {
          batch = take(batches->Next());
          used = 0;
        }
        if (batch == nullptr) {
          throw parquet::ParquetException("it has fewer rows than it declares");
        }
        const auto slice = batch->Slice(used, static_cast<int64_t>(rows - piece.rows));
        append(*slice, position + piece.rows, piece);
        used += slice->num_rows();
      }
      writer_.add(std::exchange(position, position + rows), std::move(piece));
    }
  }

  void append(const arrow::RecordBatch& batch, uint64_t position, Chunk& piece) const {
    PARQUET_THROW_NOT_OK(batch.Validate());
    for (size_t i = 0; i < sources_.size(); ++i) {
      try {
        append_array(*batch.column(sources_[i]), piece.columns[i]);
      } catch (const BadValue& bad) {
        throw Error(ErrorKind::Data, "'{}', row {}, column \"{}\": {}", path_.string(),
                    position + bad.row + 1, writer_.columns()[i].name, bad.problem);
      }
    }
    piece.rows += batch.num_rows();
  }

  const std::filesystem::path& path_;
  PartitionWriter& writer_;
  std::shared_ptr<arrow::io::ReadableFile> file_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  parquet::ArrowReaderProperties properties_{/*use_threads=*/false};
  std::vector<int> leaves_;   // The file's columns that are read.
  std::vector<int> sources_;  // For each of the table's columns, its place among those.
};

}  // namespace

void import_parquet(const std::filesystem::path& path, PartitionWriter& writer) {
  try {
    ParquetImport(path, writer).run();
  } catch (const parquet::ParquetException& error) {
    throw Error(ErrorKind::Storage, "cannot read '{}' as Parquet: {}", path.string(), error.what());
  }
}

}  // namespace crosswind
