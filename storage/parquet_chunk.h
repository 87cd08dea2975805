// One column of one row group: what the footer promises about it, and its values as a chunk.
//
// Scans take the promise as proof, so the chunk is laid out by it, and a value that breaks it is an
// error. Only integers have bounds here. Nothing prunes by those of floats and strings, which
// writers spoil with NaN and cut short.
#pragma once

#include <parquet/arrow/schema.h>

#include <optional>

#include "core/memory.h"
#include "storage/parquet_file.h"
#include "storage/partition_file.h"

namespace crosswind {

class ParquetChunk {
 public:
  ParquetChunk(const ParquetFile& file, int group, const parquet::arrow::SchemaField& field,
               Type type, bool use_statistics);

  // For the partition's directory.
  ColumnEntry entry() const;
  // The first rows, as ChunkSource::read() gives them. Throws BadValue.
  Block read(uint32_t rows) const;
  // How many distinct values it has, if its dictionary tells.
  std::optional<size_t> dictionary_size() const;

 private:
  // parquet_chunk.cpp
  void read_statistics();
  bool is_all_dictionary() const;
  bool is_coded_text() const;
  template <class Visitor>
  void read_batches(uint32_t rows, Visitor visit) const;
  Block read_nulls(uint32_t rows) const;
  Block read_numbers(uint32_t rows) const;
  template <class ParquetType>
  bool pack_as_stored(const ColumnChunk& chunk) const;
  void check_nulls(uint32_t rows, size_t found) const;
  [[noreturn]] void refute_statistics() const;
  bool may_have_nulls() const { return nulls_ != 0; }

  // parquet_text.cpp
  std::optional<Block> read_coded_text(uint32_t rows) const;
  Block read_plain_text(uint32_t rows) const;

  const ParquetFile& file_;
  int group_;
  int leaf_;
  const arrow::DataType& from_;
  Type type_;
  uint32_t rows_;
  std::unique_ptr<parquet::ColumnChunkMetaData> metadata_;
  std::optional<uint32_t> nulls_;
  Range range_{1, 0};
};

}  // namespace crosswind
