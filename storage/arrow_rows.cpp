// The rows of an Arrow stream. They are copied, so that a later change to a frame cannot undo what
// their statistics prove.
#include <arrow/array.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "core/error.h"
#include "storage/arrow_import.h"
#include "storage/external_rows.h"
#include "storage/field_import.h"
#include "storage/partition_writer.h"

namespace crosswind {
namespace {

template <class T>
T take(arrow::Result<T> result, const std::string& name) {
  if (!result.ok()) {
    throw Error(ErrorKind::Data, "cannot read the rows of '{}': {}", name,
                result.status().message());
  }
  return std::move(result).ValueUnsafe();
}

// `position` is that of the batch among all rows. A refused column gets NULLs, which nobody sees.
Chunk convert(const arrow::RecordBatch& batch, uint64_t position, const std::string& name,
              const PartitionWriter& writer) {
  Chunk piece = writer.make_chunk(batch.num_rows());
  piece.rows = batch.num_rows();
  const auto nulls = std::make_shared<arrow::NullArray>(batch.num_rows());
  for (int i = 0; i < batch.num_columns(); ++i) {
    const ColumnDefinition& column = writer.columns()[i];
    try {
      const auto array = column.refusal.empty() ? batch.column(i) : nulls;
      append_array(*array, piece.columns[i], Nanoseconds::Dropped);
    } catch (const BadValue& bad) {
      throw Error(ErrorKind::Data, "'{}', row {}, column \"{}\": {}", name, position + bad.row + 1,
                  column.name, bad.problem);
    }
  }
  return piece;
}

void copy_batch(const arrow::RecordBatch& batch, uint64_t first, const std::string& name,
                PartitionWriter& writer) {
  std::vector<uint64_t> starts;
  for (uint64_t row = first; row < first + batch.num_rows(); row += writer.room_at(row)) {
    starts.push_back(row);
  }
  writer.context().parallel_for(starts.size(), [&](size_t task, size_t) {
    const uint64_t position = starts[task];
    const auto slice = batch.Slice(static_cast<int64_t>(position - first),
                                   static_cast<int64_t>(writer.room_at(position)));
    writer.add(position, convert(*slice, position, name, writer));
  });
}

}  // namespace

ExternalRows read_arrow(const std::string& name, ArrowArrayStream* stream, QueryContext& context) {
  const auto reader = take(arrow::ImportRecordBatchReader(stream), name);
  const auto schema = reader->schema();
  std::vector<ColumnDefinition> columns = columns_named(schema->field_names(), name);
  for (int i = 0; i < schema->num_fields(); ++i) {
    take_type(*schema->field(i), name, columns[i]);
  }
  return spool(std::move(columns), context, [&](PartitionWriter& writer) {
    uint64_t position = 0;
    while (const auto batch = take(reader->Next(), name)) {
      context.check_cancelled();
      copy_batch(*batch, position, name, writer);
      position += batch->num_rows();
    }
  });
}

}  // namespace crosswind
