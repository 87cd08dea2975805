#include "storage/partition.h"

#include <algorithm>

#include "core/error.h"
#include "storage/chunk_format.h"
#include "storage/decode.h"
#include "storage/sampling.h"
#include "storage/search_filter.h"

namespace crosswind {

Partition::Partition(std::shared_ptr<const PartitionFolder> folder, uint64_t number,
                     std::string head)
    : folder_(std::move(folder)),
      cache_(folder_->cache),
      number_(number),
      head_(std::move(head)),
      directory_(parse_head(folder_->file(number), head_)),
      slots_(columns() * kSections) {}

Partition::Partition(std::shared_ptr<const ChunkSource> source, uint64_t number,
                     PartitionDirectory directory)
    : source_(std::move(source)),
      cache_(source_->cache()),
      number_(number),
      directory_(std::move(directory)),
      slots_(columns() * kSections) {}

Partition::Partition(std::shared_ptr<ChunkCache> cache, uint64_t number,
                     PartitionDirectory directory)
    : cache_(std::move(cache)), number_(number), directory_(std::move(directory)) {}

std::shared_ptr<const ColumnChunk> Partition::pin(size_t column) const {
  return pin_chunk(column, Section::Values);
}

std::shared_ptr<const ColumnChunk> Partition::pin_dictionary(size_t column) const {
  return pin_chunk(column,
                   source_ && rows() > kStoredSampleRows ? Section::Sample : Section::Values);
}

std::shared_ptr<const ColumnChunk> Partition::pin_chunk(size_t column, Section section) const {
  std::shared_ptr<const CachedSection> pinned = pin(column, section);
  const ColumnChunk* chunk = &pinned->chunk;
  return {std::move(pinned), chunk};
}

bool Partition::may_hold_any(size_t column, std::span<const uint64_t> hashes) const {
  if (slots_.empty()) {
    return true;
  }
  const auto filter = pin(column, Section::SearchFilter);
  return std::ranges::any_of(hashes, [&](uint64_t hash) { return may_hold(filter->bytes, hash); });
}

void Partition::merge_sketch(size_t column, DistinctSketch& sketch) const {
  const auto section = pin(column, Section::Sketch);
  sketch.merge({section->bytes.data(), section->bytes.size()});
}

void Partition::append_sample(size_t column, size_t count, Column& out) const {
  if (count == rows()) {
    decode(*pin(column), 0, count, out);
  } else if (count <= kStoredSampleRows && rows() > kStoredSampleRows) {
    decode(pin(column, Section::Sample)->chunk, 0, count, out);
  } else {
    const auto chunk = pin(column);
    for (const uint64_t row : draw_distinct(number_, rows(), count)) {
      decode(*chunk, row, 1, out);
    }
  }
}

std::shared_ptr<const CachedSection> Partition::pin(size_t column, Section section) const {
  if (slots_.empty()) {
    throw Error(ErrorKind::Unsupported, "a bundle has no rows to read");
  }
  const auto load = [=, this] { return read(column, section); };
  // By reference, so that a hit allocates nothing.
  return cache_->pin(slots_[column * kSections + static_cast<size_t>(section)], std::ref(load));
}

CachedSection Partition::read(size_t column, Section section) const {
  const uint32_t count = section == Section::Sample ? kStoredSampleRows : rows();
  Block bytes = source_ ? source_->read(number_, column, count)
                        : read_section(folder_->file(number_), head_, directory_.section_bytes,
                                       entry(column).extent(section));
  const bool is_chunk = section == Section::Values || section == Section::Sample;
  const ColumnChunk chunk = is_chunk ? view_chunk(bytes) : ColumnChunk();
  return {std::move(bytes), chunk};
}

uint64_t total_rows(const Partitions& partitions) {
  uint64_t rows = 0;
  for (const auto& partition : partitions) {
    rows += partition->rows();
  }
  return rows;
}

}  // namespace crosswind
