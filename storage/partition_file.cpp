#include "storage/partition_file.h"

#include <fcntl.h>
#include <xxhash.h>
#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>  // Makes XXH3 use the CPU's widest vectors.
#endif

#include <algorithm>
#include <bit>

#include "core/error.h"
#include "storage/chunk_format.h"
#include "storage/encode.h"
#include "storage/file.h"
#include "storage/sampling.h"
#include "storage/search_filter.h"

namespace crosswind {
namespace {

namespace fs = std::filesystem;

static_assert(std::endian::native == std::endian::little);

struct Preamble {
  std::array<char, 8> magic = {'C', 'R', 'O', 'S', 'S', 'W', 'N', 'D'};
  uint32_t format = kPartitionFormat;
  uint32_t directory_bytes = 0;
  uint64_t directory_checksum = 0;
};

[[noreturn]] void throw_damaged(const fs::path& path, std::string_view how) {
  throw Error(ErrorKind::Storage, "the partition file '{}' is damaged: {}", path.string(), how);
}

// One list of the directory's fields serves both a FieldWriter and a FieldReader.
template <class Fields>
void transfer(Fields& fields, PartitionDirectory& directory) {
  fields(directory.rows);
  fields(directory.section_bytes);
  fields.length(directory.columns);
  for (auto& [encoding, statistics, extents] : directory.columns) {
    fields(encoding);
    fields.raw(extents.data(), (kSections - 1) * sizeof(Extent));
    fields(statistics.nulls);
    fields(statistics.sorted);
    fields(statistics.range);
    fields(statistics.min_double);
    fields(statistics.max_double);
    for (std::string* text : {&statistics.min_text, &statistics.max_text}) {
      fields.length(*text);
      fields.raw(text->data(), text->size());
    }
  }
  if (fields.has_search_filters(directory)) {
    for (ColumnEntry& column : directory.columns) {
      fields(column.extents.back());
    }
  }
}

struct FieldWriter {
  void raw(const void* data, size_t size) { bytes.append(static_cast<const char*>(data), size); }
  void operator()(const auto& field) { raw(&field, sizeof field); }
  void length(const auto& list) { (*this)(static_cast<uint32_t>(list.size())); }
  static bool has_search_filters(const PartitionDirectory& directory) {
    return std::ranges::any_of(directory.columns, [](const ColumnEntry& column) {
      return column.extent(Section::SearchFilter).size > 0;
    });
  }

  std::string bytes;
};

struct FieldReader {
  void raw(void* data, size_t size) {
    if (size > bytes.size()) {
      throw_damaged(path, "it is cut short");
    }
    std::memcpy(data, bytes.data(), size);
    bytes.remove_prefix(size);
  }
  void operator()(auto& field) { raw(&field, sizeof field); }
  void length(auto& list) {
    uint32_t size = 0;
    (*this)(size);
    list.resize(std::min<size_t>(size, bytes.size()));
  }
  bool has_search_filters(const PartitionDirectory& /*directory*/) const { return !bytes.empty(); }

  const fs::path& path;
  std::string_view bytes;
};

std::string make_head(PartitionDirectory& directory) {
  FieldWriter fields;
  transfer(fields, directory);
  FieldWriter head;
  head(Preamble{.directory_bytes = static_cast<uint32_t>(fields.bytes.size()),
                .directory_checksum = XXH3_64bits(fields.bytes.data(), fields.bytes.size())});
  return head.bytes + fields.bytes;
}

Preamble read_preamble(FieldReader& fields) {
  Preamble preamble;
  fields(preamble);
  if (preamble.magic != Preamble().magic) {
    throw_damaged(fields.path, "it does not start as a partition file does");
  }
  if (preamble.format != kPartitionFormat) {
    throw Error(ErrorKind::Storage,
                "the partition file '{}' has format version {}, and this Crosswind reads version "
                "{}: it is damaged, or was written by a newer Crosswind",
                fields.path.string(), preamble.format, kPartitionFormat);
  }
  return preamble;
}

Block copy_of(std::span<const std::byte> bytes, MemoryBudget* budget) {
  Block block(bytes.size(), budget);
  std::ranges::copy(bytes, block.data());
  return block;
}

Block encode_sample(const Column& column, std::span<const uint64_t> rows, MemoryBudget* budget) {
  if (rows.empty()) {
    return {};
  }
  Column sample(column.type(), budget);
  sample.reserve(rows.size());
  for (const uint64_t row : rows) {
    sample.append(column, row, 1);
  }
  return encode(sample, budget).chunk;
}

}  // namespace

std::string write_partition_file(const fs::path& path, const Chunk& rows,
                                 std::span<const ColumnDefinition> columns, uint64_t seed,
                                 bool start_sync, MemoryBudget* budget) {
  const std::vector<uint64_t> sampled =
      draw_distinct(seed, rows.rows, rows.rows > kStoredSampleRows ? kStoredSampleRows : 0);
  PartitionDirectory directory{.rows = static_cast<uint32_t>(rows.rows)};
  std::vector<Block> sections;
  const auto add = [&](Block section) {
    const Extent extent{directory.section_bytes, section.size(),
                        XXH3_64bits(section.data(), section.size())};
    directory.section_bytes += section.size();
    sections.push_back(std::move(section));
    return extent;
  };
  for (const Column& column : rows.columns) {
    const bool searched = columns[directory.columns.size()].searched;
    EncodedColumn encoded = encode(column, budget);
    directory.columns.push_back(
        {view_chunk(encoded.chunk).encoding,
         std::move(encoded.statistics),
         {add(std::move(encoded.chunk)), add(copy_of(encoded.sketch.bytes(), budget)),
          add(encode_sample(column, sampled, budget)),
          searched ? add(make_search_filter(column, budget)) : Extent()}});
  }

  std::string head = make_head(directory);
  File file(path, O_WRONLY | O_CREAT | O_TRUNC);
  file.append(std::as_bytes(std::span(head)));
  for (const Block& section : sections) {
    file.append({section.data(), section.size()});
  }
  if (start_sync) {
    file.start_sync();
  }
  return head;
}

PartitionDirectory parse_head(const fs::path& path, std::string_view head) {
  FieldReader fields{path, head};
  const Preamble preamble = read_preamble(fields);
  if (preamble.directory_bytes != fields.bytes.size() ||
      preamble.directory_checksum != XXH3_64bits(fields.bytes.data(), fields.bytes.size())) {
    throw_damaged(path, "the catalog's copy of its directory fails its checksum");
  }
  PartitionDirectory directory;
  transfer(fields, directory);
  return directory;
}

// Opening the file for each read costs little beside the read, and leaves no descriptor open.
Block read_section(const fs::path& path, std::string_view head, uint64_t section_bytes,
                   const Extent& extent) {
  const File file(path, O_RDONLY);
  std::string found(head.size(), '\0');
  found.resize(file.read(0, std::as_writable_bytes(std::span(found))));
  FieldReader fields{path, found};
  read_preamble(fields);
  if (const uint64_t size = file.size(); size != head.size() + section_bytes) {
    throw_damaged(path, fmt::format("it has {} bytes, not {}", size, head.size() + section_bytes));
  }
  if (found != head) {
    throw_damaged(path, "its directory differs from the catalog's");
  }
  Block section(extent.size);
  if (file.read(head.size() + extent.offset, {section.data(), section.size()}) != extent.size ||
      XXH3_64bits(section.data(), section.size()) != extent.checksum) {
    throw_damaged(path, "a column fails its checksum");
  }
  std::memset(section.data() + section.size(), 0, kPadding);
  return section;
}

}  // namespace crosswind
