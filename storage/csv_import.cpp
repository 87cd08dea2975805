#include "storage/csv_import.h"

#include <arrow/buffer.h>
#include <arrow/csv/chunker.h>
#include <arrow/csv/parser.h>
#include <fcntl.h>

#include <algorithm>

#include "core/error.h"
#include "storage/csv_layout.h"
#include "storage/field_import.h"
#include "storage/file.h"
#include "storage/partition_writer.h"

namespace crosswind {
namespace {

constexpr size_t kBlockBytes = size_t{1} << 20;
constexpr size_t kMaxRecordBytes = size_t{64} << 20;
// Enough for each thread to have a partition to encode, most of the time.
constexpr size_t kBlocksPerThread = 8;
constexpr int32_t kBatchRows = 1024;
constexpr const char* kHeaderHint =
    "; a header must name the table's columns, or be skipped with the option HEADER";

// Whole records.
struct TextBlock {
  Block bytes;
  std::string_view text;
  uint64_t first_line = 1;
  uint64_t lines = 0;
};

uint64_t count_lines(std::string_view text) {
  const char end = text.find('\n') != std::string_view::npos ? '\n' : '\r';
  uint64_t lines = 0;
  for (size_t at = text.find(end); at != std::string_view::npos; at = text.find(end, at + 1)) {
    ++lines;
  }
  return lines;
}

// One field of each record of a batch.
struct Fields {
  std::vector<StringView> texts;
  std::vector<uint8_t> quoted;
};

Fields read_fields(const arrow::csv::BlockParser& parser, size_t field) {
  Fields fields{std::vector<StringView>(parser.num_rows()),
                std::vector<uint8_t>(parser.num_rows())};
  size_t row = 0;
  std::ignore = parser.VisitColumn(
      static_cast<int32_t>(field), [&](const uint8_t* data, uint32_t size, bool quoted, bool) {
        fields.texts[row] = StringView(reinterpret_cast<const char*>(data), size);
        fields.quoted[row++] = quoted;
        return arrow::Status::OK();
      });
  return fields;
}

class CsvImport {
 public:
  CsvImport(const ImportFile& options, PartitionWriter& writer)
      : options_(options),
        writer_(writer),
        file_(options.path, O_RDONLY),
        size_(file_.size()),
        null_text_(options.null_text.value_or("")) {
    const TextBlock start = read_start();
    if (start.text.starts_with("\xFF\xFE") || start.text.starts_with("\xFE\xFF")) {
      fail(1, "the file is UTF-16; save it as UTF-8");
    }
    offset_ = start.text.starts_with("\xEF\xBB\xBF") ? 3 : 0;
    layout_ = find_csv_layout(options, start.text.substr(offset_), writer.columns());
    offset_ += layout_.data_start;
    line_ += count_lines(start.text.substr(0, offset_));
    parsing_.delimiter = layout_.delimiter;
    parsing_.newlines_in_values = true;
    parsing_.ignore_empty_lines = layout_.field_count > 1;
    if (const arrow::Status status = parsing_.Validate(); !status.ok()) {
      fail(1, status.message());
    }
  }

  // A block's position among the rows is known only once those before it are parsed, so the work
  // goes in rounds: cut some blocks, parse them, write them.
  void run() {
    QueryContext& context = writer_.context();
    for (uint64_t position = 0; offset_ < size_;) {
      std::vector<TextBlock> blocks;
      while (offset_ < size_ && blocks.size() < kBlocksPerThread * context.threads()) {
        blocks.push_back(next_block());
      }
      std::vector<Chunk> chunks(blocks.size());
      context.parallel_for(blocks.size(), [&](size_t task, size_t) {
        chunks[task] = parse(std::exchange(blocks[task], {}));
      });
      writer_.add(position, chunks);
      for (const Chunk& chunk : chunks) {
        position += chunk.rows;
      }
    }
  }

 private:
  [[noreturn]] void fail(uint64_t line, std::string_view problem) const {
    throw Error(ErrorKind::Data, "'{}', line {}: {}", options_.path.string(), line, problem);
  }

  TextBlock read(size_t bytes) const {
    TextBlock block{Block(std::min(bytes, size_ - offset_), &writer_.context().budget())};
    if (file_.read(offset_, {block.bytes.data(), block.bytes.size()}) != block.bytes.size()) {
      fail(line_, "the file shrank while it was read");
    }
    block.text = {block.bytes.as<char>(), block.bytes.size()};
    block.first_line = line_;
    return block;
  }

  // At least one whole line.
  TextBlock read_start() const {
    for (size_t bytes = kBlockBytes;; bytes *= 2) {
      if (TextBlock start = read(bytes);
          count_lines(start.text) > 0 || bytes >= std::min(size_, kMaxRecordBytes)) {
        return start;
      }
    }
  }

  // The size of the text's whole records.
  size_t whole_records(std::string_view text) const {
    // This runs on one thread. Without quotes, Arrow need only look for the last line's end.
    arrow::csv::ParseOptions cutting = parsing_;
    cutting.newlines_in_values = text.find(cutting.quote_char) != std::string_view::npos;
    std::shared_ptr<arrow::Buffer> whole;
    std::shared_ptr<arrow::Buffer> rest;
    const auto buffer = std::make_shared<arrow::Buffer>(text);
    ensure(arrow::csv::MakeChunker(cutting)->Process(buffer, &whole, &rest).ok(),
           "Arrow could not cut a CSV block");
    return whole->size();
  }

  TextBlock next_block() {
    for (size_t bytes = kBlockBytes; bytes <= kMaxRecordBytes; bytes *= 2) {
      TextBlock block = read(bytes);
      const bool is_last = offset_ + block.text.size() == size_;
      if (is_last && !block.text.ends_with('\n') && !block.text.ends_with('\r')) {
        // The last record gets its line's end, in the block's padding.
        block.bytes.as<char>()[block.text.size()] = '\n';
        block.text = {block.text.data(), block.text.size() + 1};
      } else if (!is_last && block.text.ends_with('\r')) {
        block.text.remove_suffix(1);  // It may be half of a CRLF.
      }
      block.text = block.text.substr(0, whole_records(block.text));
      if (!block.text.empty()) {
        offset_ += block.text.size();
        block.lines = count_lines(block.text);
        line_ += block.lines;
        return block;
      }
      if (is_last) {
        fail(line_, "a quote is never closed");
      }
    }
    fail(line_, "a quote is never closed, or the row is longer than the limit of 64 MiB");
  }

  Chunk parse(const TextBlock& block) const {
    Chunk chunk = writer_.make_chunk(block.lines);
    for (size_t offset = 0; offset < block.text.size();) {
      const std::string_view text = block.text.substr(offset);
      const auto line_at = [&](const char* place) {
        return block.first_line + count_lines({block.text.data(), place});
      };
      arrow::csv::ParseOptions parsing = parsing_;
      parsing.invalid_row_handler = [&](const arrow::csv::InvalidRow& row) {
        if (!is_filler(row.text)) {
          fail(line_at(row.text.data()),
               fmt::format("expected {} fields but found {} in {}", row.expected_columns,
                           row.actual_columns, quote_excerpt(row.text)));
        }
        return arrow::csv::InvalidRowResult::Skip;
      };
      arrow::csv::BlockParser parser(parsing, field_count(), -1, kBatchRows);
      uint32_t size = 0;
      ensure(parser.Parse(text, &size).ok() && size > 0, "Arrow could not parse a CSV block");
      try {
        append(parser, chunk);
      } catch (const BadValue& bad) {
        const uint64_t line = line_at(find_record(text, bad.row, parsing));
        const bool may_be_header = line == 1 && !options_.header;
        fail(line, bad.problem + (may_be_header ? kHeaderHint : ""));
      }
      offset += size;
    }
    return chunk;
  }

  int32_t field_count() const { return static_cast<int32_t>(layout_.field_count); }

  bool is_filler(std::string_view line) const {
    return line.find_first_not_of(std::string(" \t") + layout_.delimiter) == std::string_view::npos;
  }

  // Only errors need a record's place, so they find it by parsing up to it again.
  const char* find_record(std::string_view text, size_t row,
                          const arrow::csv::ParseOptions& parsing) const {
    uint32_t size = 0;
    if (row > 0) {
      std::ignore = arrow::csv::BlockParser(parsing, field_count(), -1, static_cast<int32_t>(row))
                        .Parse(text, &size);
    }
    return text.data() + (parsing.ignore_empty_lines ? text.find_first_not_of("\r\n", size) : size);
  }

  void append(const arrow::csv::BlockParser& parser, Chunk& chunk) const {
    std::vector<Fields> fields;
    for (size_t field = 0; field < layout_.field_count; ++field) {
      fields.push_back(read_fields(parser, field));
    }
    const size_t rows = parser.num_rows();
    size_t first = 0;
    for (size_t row = 0; row <= rows; ++row) {
      if (row == rows || is_skipped(fields, row)) {
        append(fields, first, row - first, chunk);
        first = row + 1;
      }
    }
  }

  // A record of nothing but separators is a spreadsheet's empty row, or else a row of NULLs.
  bool is_skipped(const std::vector<Fields>& fields, size_t row) const {
    for (const size_t field : layout_.unnamed_fields) {
      if (const StringView& text = fields[field].texts[row]; text.size() > 0) {
        throw BadValue{row, quote_excerpt(text.view()) + " stands beyond the last column"};
      }
    }
    const auto is_empty = [&](const Fields& field) {
      return field.texts[row].size() == 0 && !field.quoted[row];
    };
    if (!std::ranges::all_of(fields, is_empty)) {
      return false;
    }
    const auto takes_empty = [&](const ColumnDefinition& column) {
      return null_text_.empty() ? !column.not_null : column.type == kVarchar;
    };
    const bool could_be_row = std::ranges::all_of(writer_.columns(), takes_empty);
    if (could_be_row && !options_.null_text && fields.size() > 1) {
      throw BadValue{row,
                     "every field is empty; delete the empty row, or give the option NULL '' to "
                     "load it as a row of NULLs"};
    }
    return !could_be_row;
  }

  void append(const std::vector<Fields>& fields, size_t first, size_t count, Chunk& chunk) const {
    const StringView null_text(null_text_);
    const Block valid(count);
    for (size_t i = 0; i < chunk.columns.size(); ++i) {
      const auto& [texts, quoted] = fields[layout_.column_fields[i]];
      // Quotes tell the empty string from NULL. Other types have no such need.
      const bool is_text = chunk.columns[i].type() == kVarchar;
      for (size_t row = first; row < first + count; ++row) {
        valid.as<bool>()[row - first] = texts[row] != null_text || (is_text && quoted[row]);
      }
      try {
        append_texts(std::span(texts).subspan(first, count), valid.as<bool>(), chunk.columns[i]);
      } catch (const BadValue& bad) {
        throw BadValue{first + bad.row,
                       fmt::format("in column \"{}\", {}", writer_.columns()[i].name, bad.problem)};
      }
    }
    chunk.rows += count;
  }

  const ImportFile& options_;
  PartitionWriter& writer_;
  File file_;
  uint64_t size_;
  std::string null_text_;
  CsvLayout layout_;
  arrow::csv::ParseOptions parsing_;
  uint64_t offset_ = 0;  // Of the next block,
  uint64_t line_ = 1;    // and the line on which it starts.
};

}  // namespace

void import_csv(const ImportFile& file, PartitionWriter& writer) { CsvImport(file, writer).run(); }

}  // namespace crosswind
