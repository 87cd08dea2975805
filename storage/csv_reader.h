// Cuts a CSV file into blocks of whole records, which Arrow parses into fields.
//
// Arrow lets a quoted field go on after its closing quote, so two stray quotes would join all the
// lines between them. The cut therefore follows the quotes itself, and refuses such a field.
#pragma once

#include <functional>

#include "core/query_context.h"
#include "core/string_view.h"
#include "storage/csv_layout.h"
#include "storage/file.h"

namespace crosswind {

struct CsvBlock {
  Block bytes;
  std::string_view text;
  uint64_t first_line = 1;
  uint64_t lines = 0;
};

// One field of each record of a batch.
struct CsvFields {
  std::vector<StringView> texts;
  std::vector<uint8_t> quoted;
};

class CsvReader {
 public:
  // `columns` is empty if their types are not known yet.
  CsvReader(const ImportFile& options, const CsvLayout& layout,
            std::vector<ColumnDefinition> columns, QueryContext& context);

  // A few for each thread, in order; none at the end of the file.
  std::vector<CsvBlock> next_blocks();
  // Calls `visit` with all fields of each batch of records. A BadValue that it throws becomes an
  // Error that names the line. Thread-safe.
  void parse(const CsvBlock& block,
             const std::function<void(const std::vector<CsvFields>&)>& visit) const;

 private:
  [[noreturn]] void fail(uint64_t line, std::string_view problem) const;
  CsvBlock read(size_t bytes) const;
  CsvBlock next_block();
  size_t whole_records(std::string_view text) const;
  bool opens_field(std::string_view text, size_t quote) const;
  void check_quoted(std::string_view text, size_t open, size_t close) const;
  bool are_rows(std::string_view lines) const;
  void remove_padding(CsvBlock& block) const;

  const ImportFile& options_;
  const CsvLayout& layout_;
  std::vector<ColumnDefinition> columns_;
  QueryContext& context_;
  File file_;
  File::Stamp stamp_;
  uint64_t offset_;  // Of the next block,
  uint64_t line_;    // and the line on which it starts.
};

}  // namespace crosswind
