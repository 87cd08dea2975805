// Writes Parquet through the same Arrow stream that results leave by.
#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/writer.h>
#include <unistd.h>

#include <algorithm>

#include "storage/arrow_export.h"
#include "storage/arrow_types.h"
#include "storage/file.h"
#include "storage/file_export.h"
#include "storage/parquet_file.h"

namespace crosswind {
namespace {

constexpr int64_t kRowGroupRows = 122'880;

Chunk with_intervals_as_text(const Chunk& chunk, MemoryBudget& budget) {
  Chunk copy{.rows = chunk.rows};
  for (const Column& column : chunk.columns) {
    const bool is_interval = column.type() == kInterval;
    Column& to = copy.columns.emplace_back(is_interval ? kVarchar : column.type(), &budget);
    if (!is_interval) {
      to.append(column, 0, chunk.rows);
    }
    for (size_t row = to.size(); row < chunk.rows; ++row) {
      to.append(column.is_null(row) ? Value::null(kVarchar)
                                    : Value::text(column.at(row).to_string()));
    }
  }
  return copy;
}

std::shared_ptr<arrow::RecordBatchReader> batches_of(const std::vector<std::string>& names,
                                                     std::vector<Type> types,
                                                     const std::vector<Chunk>& rows,
                                                     MemoryBudget& budget) {
  const auto copies = std::make_shared<std::vector<Chunk>>();
  if (std::ranges::count(types, kInterval) > 0) {
    std::ranges::replace(types, kInterval, kVarchar);
    for (const Chunk& chunk : rows) {
      copies->push_back(with_intervals_as_text(chunk, budget));
    }
  }
  ArrowArrayStream stream;
  export_stream(names, types, {copies, copies->empty() ? &rows : copies.get()}, &stream);
  return value_of(arrow::ImportRecordBatchReader(&stream));
}

arrow::Schema with_intervals_marked(arrow::FieldVector fields, const std::vector<Type>& types) {
  for (size_t i = 0; i < types.size(); ++i) {
    if (types[i] == kInterval) {
      fields[i] = fields[i]->WithMetadata(arrow::key_value_metadata({kIntervalTextKey}, {""}));
    }
  }
  return arrow::Schema(std::move(fields));
}

}  // namespace

void write_parquet(const std::vector<std::string>& names, const std::vector<Type>& types,
                   const std::vector<Chunk>& rows, File& out, QueryContext& context) try {
  for (const std::string& name : names) {
    if (std::ranges::count(names, name) > 1) {
      throw Error(ErrorKind::Binding, "a Parquet file cannot have two columns named \"{}\"", name);
    }
  }
  const auto batches = batches_of(names, types, rows, context.budget());
  const auto writer = value_of(parquet::arrow::FileWriter::Open(
      with_intervals_marked(batches->schema()->fields(), types), arrow::default_memory_pool(),
      value_of(arrow::io::FileOutputStream::Open(dup(out.descriptor()))),
      parquet::WriterProperties::Builder()
          .compression(parquet::Compression::SNAPPY)
          ->max_row_group_length(kRowGroupRows)
          ->enable_store_decimal_as_integer()
          ->enable_page_checksum()
          ->build(),
      parquet::ArrowWriterProperties::Builder().store_schema()->build()));
  while (const auto batch = value_of(batches->Next())) {
    context.check_cancelled();
    PARQUET_THROW_NOT_OK(writer->WriteRecordBatch(*batch));
  }
  PARQUET_THROW_NOT_OK(writer->Close());
} catch (const parquet::ParquetException& error) {
  throw Error(ErrorKind::Storage, "cannot write '{}': {}", out.path().string(), error.what());
}

}  // namespace crosswind
