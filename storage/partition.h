// A micro-partition: an immutable file of encoded columns, and its statistics, which are in memory.
// That of an external table has a ChunkSource instead of the file.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "storage/chunk_cache.h"
#include "storage/chunk_source.h"
#include "storage/distinct_sketch.h"
#include "storage/partition_file.h"

namespace crosswind {

// Where a table's partitions lie, numbered from zero. Each of them keeps it alive.
struct PartitionFolder {
  std::filesystem::path file(uint64_t number) const {
    return path / (std::to_string(number) + ".part");
  }

  std::filesystem::path path;
  std::shared_ptr<ChunkCache> cache;
  bool durable = true;  // Whether files must reach the disk.
};

class Partition {
 public:
  // From the head that write_partition_file() gave, with the number as its seed. Reads nothing.
  Partition(std::shared_ptr<const PartitionFolder> folder, uint64_t number, std::string head);
  Partition(std::shared_ptr<const ChunkSource> source, uint64_t number,
            PartitionDirectory directory);
  // One of a version that is not readable: it has only its statistics.
  Partition(std::shared_ptr<ChunkCache> cache, uint64_t number, PartitionDirectory directory);
  ~Partition() { cache_->forget(slots_); }

  uint64_t number() const { return number_; }
  const std::string& head() const { return head_; }
  // Null if it has a source.
  const PartitionFolder* folder() const { return folder_.get(); }
  // Null for a stored partition.
  const ChunkSource* source() const { return source_.get(); }

  // Never zero.
  uint32_t rows() const { return directory_.rows; }
  size_t columns() const { return directory_.columns.size(); }
  const ChunkStatistics& statistics(size_t column) const { return entry(column).statistics; }
  Encoding encoding(size_t column) const { return entry(column).encoding; }
  uint64_t bytes(size_t column) const { return entry(column).extent(Section::Values).size; }

  // The chunk, from the cache or else read and checked. It stays in memory while the pointer is
  // held. Thread-safe, and cheap when cached.
  std::shared_ptr<const ColumnChunk> pin(size_t column) const;
  // A chunk with the same dictionary as that, if there is one, but perhaps fewer rows.
  std::shared_ptr<const ColumnChunk> pin_dictionary(size_t column) const;

  // False only if no value has one of these search_hash()es. The column must be a searched one.
  bool may_hold_any(size_t column, std::span<const uint64_t> hashes) const;

  // Adds the values of a stored column to the sketch, without reading them.
  void merge_sketch(size_t column, DistinctSketch& sketch) const;
  // Appends the column's values in `count` distinct random rows, the same for each column. Only a
  // count above kStoredSampleRows reads the chunk itself. Up to that, a source gives its first
  // rows.
  void append_sample(size_t column, size_t count, Column& out) const;

 private:
  const ColumnEntry& entry(size_t column) const { return directory_.columns[column]; }
  std::shared_ptr<const CachedSection> pin(size_t column, Section section) const;
  std::shared_ptr<const ColumnChunk> pin_chunk(size_t column, Section section) const;
  CachedSection read(size_t column, Section section) const;

  std::shared_ptr<const PartitionFolder> folder_;
  std::shared_ptr<const ChunkSource> source_;
  std::shared_ptr<ChunkCache> cache_;
  uint64_t number_;
  std::string head_;
  PartitionDirectory directory_;
  mutable std::vector<ChunkCache::Slot> slots_;
};

using Partitions = std::vector<std::shared_ptr<const Partition>>;

uint64_t total_rows(const Partitions& partitions);

}  // namespace crosswind
