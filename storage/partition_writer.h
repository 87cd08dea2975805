// Cuts the rows of one write into full partitions, in order, and writes their files.
//
// Threads hand in pieces in any order, each with its position among all the rows. Whoever brings
// a partition's last missing piece encodes and writes it, so nobody waits, and only partitions
// that are under way take memory. If the write fails, the caller removes the files.
#pragma once

#include <map>
#include <mutex>

#include "core/query_context.h"
#include "storage/column_definition.h"
#include "storage/partition.h"

namespace crosswind {

class PartitionWriter {
 public:
  PartitionWriter(std::shared_ptr<const PartitionFolder> folder, uint64_t first_number,
                  std::vector<ColumnDefinition> columns, uint32_t partition_rows,
                  QueryContext& context);

  const std::vector<ColumnDefinition>& columns() const { return columns_; }
  uint32_t partition_rows() const { return partition_rows_; }
  QueryContext& context() const { return context_; }

  // No rows yet, and room for that many.
  Chunk make_chunk(size_t capacity) const;
  // The rows from a position to the end of its partition.
  size_t room_at(uint64_t position) const { return partition_rows_ - position % partition_rows_; }

  // Takes a piece of no more than room_at(position) rows. Thread-safe.
  void add(uint64_t position, Chunk piece);
  // Copies consecutive rows of any number, in parallel.
  void add(uint64_t position, std::span<const Chunk> chunks);

  // Writes the last partition, and gives them all.
  Partitions finish();
  // Waits until the files are on disk, if the folder is durable.
  void sync();

 private:
  struct Unfinished {
    std::map<uint64_t, Chunk> pieces;  // By position.
    size_t rows = 0;
  };

  void write(size_t index, Unfinished partition);

  std::shared_ptr<const PartitionFolder> folder_;
  uint64_t first_number_;
  std::vector<ColumnDefinition> columns_;
  uint32_t partition_rows_;
  QueryContext& context_;

  std::mutex mutex_;
  std::map<size_t, Unfinished> unfinished_;
  Partitions partitions_;  // Null where not yet written.
};

}  // namespace crosswind
