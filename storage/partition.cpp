#include "storage/partition.h"

#include "storage/chunk_format.h"
#include "storage/decode.h"
#include "storage/sampling.h"

namespace crosswind {

Partition::Partition(std::shared_ptr<const PartitionFolder> folder, uint64_t number,
                     std::string head)
    : folder_(std::move(folder)),
      number_(number),
      head_(std::move(head)),
      directory_(parse_head(folder_->file(number), head_)),
      slots_(columns() * kSections) {}

std::shared_ptr<const ColumnChunk> Partition::pin(size_t column) const {
  std::shared_ptr<const CachedSection> section = pin(column, Section::Values);
  const ColumnChunk* chunk = &section->chunk;
  return {std::move(section), chunk};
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
  const auto load = [=, this] { return read(column, section); };
  // By reference, so that a hit allocates nothing.
  return folder_->cache->pin(slots_[column * kSections + static_cast<size_t>(section)],
                             std::ref(load));
}

CachedSection Partition::read(size_t column, Section section) const {
  Block bytes = read_section(folder_->file(number_), head_, directory_.section_bytes,
                             entry(column).extent(section));
  const ColumnChunk chunk = section == Section::Sketch ? ColumnChunk() : view_chunk(bytes);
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
