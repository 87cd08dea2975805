// The file of a micro-partition. Numbers are little-endian.
//
//   preamble    "CROSSWND", format version, size of the directory, checksum of the directory
//   directory   rows; per column: encoding, statistics, and each section's place and checksum;
//               those of the search filters come last, and only if there is any
//   sections    per column: the values, a distinct sketch, a sample, and perhaps a search filter
//
// The preamble and directory are the file's head. The catalog keeps a copy of it, so that opening a
// database opens no partition. Every byte is under a checksum (XXH3) or compared with that copy.
#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "core/column.h"
#include "storage/chunk_statistics.h"
#include "storage/column_chunk.h"
#include "storage/column_definition.h"

namespace crosswind {

inline constexpr uint32_t kPartitionFormat = 1;
// The rows in a sample section. A partition with no more than that has none.
inline constexpr size_t kStoredSampleRows = 128;

enum class Section : uint8_t { Values, Sketch, Sample, SearchFilter };
inline constexpr size_t kSections = 4;

struct Extent {
  uint64_t offset = 0;  // From the end of the head.
  uint64_t size = 0;
  uint64_t checksum = 0;
};

struct ColumnEntry {
  Encoding encoding = Encoding::Constant;
  ChunkStatistics statistics;
  std::array<Extent, kSections> extents;

  const Extent& extent(Section section) const { return extents[static_cast<size_t>(section)]; }
};

struct PartitionDirectory {
  uint32_t rows = 0;
  uint64_t section_bytes = 0;
  std::vector<ColumnEntry> columns;
};

// Encodes the rows, of which there is at least one, and gives the file's head. The sample is
// draw_distinct(seed, ...). With `start_sync` the disk starts writing at once.
std::string write_partition_file(const std::filesystem::path& path, const Chunk& rows,
                                 std::span<const ColumnDefinition> columns, uint64_t seed,
                                 bool start_sync, MemoryBudget* budget);

// These two throw Error(Storage), naming the file, if it is damaged or of another format.
PartitionDirectory parse_head(const std::filesystem::path& path, std::string_view head);
Block read_section(const std::filesystem::path& path, std::string_view head, uint64_t section_bytes,
                   const Extent& extent);

}  // namespace crosswind
