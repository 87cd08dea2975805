// Makes the chunks of partitions that lie in a foreign format, when they are first pinned.
//
// The statistics of such a partition are bounds, which no value need attain, and a count of NULLs
// is only proof when it is none or all. The source checks each chunk that it makes against them.
#pragma once

#include <memory>

#include "storage/chunk_cache.h"

namespace crosswind {

class ChunkSource {
 public:
  virtual ~ChunkSource() = default;

  virtual std::shared_ptr<ChunkCache> cache() const = 0;
  // A chunk (see chunk_format.h) of the partition's first rows. However few they are, a dictionary
  // is that of the whole partition. Thread-safe.
  virtual Block read(uint64_t partition, size_t column, uint32_t rows) const = 0;
  // Over all partitions, without reading them.
  virtual double distinct_estimate(size_t column) const = 0;
};

}  // namespace crosswind
