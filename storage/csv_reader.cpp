#include "storage/csv_reader.h"

#include <arrow/csv/parser.h>
#include <fcntl.h>

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "storage/field_import.h"

namespace crosswind {
namespace {

// Enough for each thread to have a partition to encode, most of the time.
constexpr size_t kBlocksPerThread = 8;
constexpr int32_t kBatchRows = 1024;
constexpr size_t kNone = std::string_view::npos;
constexpr std::string_view kLineEnds = "\r\n";
constexpr const char* kHeaderHint =
    "; a header must name the table's columns, or be skipped with the option HEADER";

// The quote that ends the field opened at `open`. Within it, two quotes stand for one.
size_t closing_quote(std::string_view text, size_t open) {
  size_t quote = text.find('"', open + 1);
  while (quote != kNone && text.substr(quote).starts_with("\"\"")) {
    quote = text.find('"', quote + 2);
  }
  return quote;
}

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> parts;
  for (size_t start = 0; start <= text.size(); start += parts.back().size() + 1) {
    parts.emplace_back(text.substr(start, text.find_first_of(separators, start) - start));
  }
  return parts;
}

std::vector<CsvFields> read_fields(const arrow::csv::BlockParser& parser) {
  std::vector<CsvFields> all(parser.num_cols());
  for (int32_t field = 0; CsvFields & fields : all) {
    fields.texts.resize(parser.num_rows());
    fields.quoted.resize(parser.num_rows());
    size_t row = 0;
    std::ignore =
        parser.VisitColumn(field++, [&](const uint8_t* data, uint32_t size, bool quoted, bool) {
          fields.texts[row] = StringView(reinterpret_cast<const char*>(data), size);
          fields.quoted[row++] = quoted;
          return arrow::Status::OK();
        });
  }
  return all;
}

// Only errors need a record's place, so they find it by parsing up to it again.
const char* find_record(std::string_view text, size_t row, int32_t fields,
                        const arrow::csv::ParseOptions& parsing) {
  uint32_t size = 0;
  if (row > 0) {
    std::ignore =
        arrow::csv::BlockParser(parsing, fields, -1, static_cast<int32_t>(row)).Parse(text, &size);
  }
  return text.data() +
         (parsing.ignore_empty_lines ? text.find_first_not_of(kLineEnds, size) : size);
}

}  // namespace

CsvReader::CsvReader(const ImportFile& options, const CsvLayout& layout,
                     std::vector<ColumnDefinition> columns, QueryContext& context)
    : options_(options),
      layout_(layout),
      columns_(std::move(columns)),
      context_(context),
      file_(options.path, O_RDONLY | O_NONBLOCK),
      stamp_(file_.stamp()),
      offset_(layout.data_start),
      line_(layout.first_line) {}

void CsvReader::fail(uint64_t line, std::string_view problem) const {
  throw Error(ErrorKind::Data, "'{}', line {}: {}", options_.path.string(), line, problem);
}

std::vector<CsvBlock> CsvReader::next_blocks() {
  std::vector<CsvBlock> blocks;
  while (std::cmp_less(offset_, stamp_.size) &&
         blocks.size() < kBlocksPerThread * context_.threads()) {
    blocks.push_back(next_block());
  }
  return blocks;
}

CsvBlock CsvReader::read(size_t bytes) const {
  CsvBlock block{Block(std::min(bytes, stamp_.size - offset_), &context_.budget())};
  if (file_.read(offset_, {block.bytes.data(), block.bytes.size()}) != block.bytes.size() ||
      file_.stamp() != stamp_) {
    fail(line_, "the file changed while it was read");
  }
  block.text = {block.bytes.as<char>(), block.bytes.size()};
  block.first_line = line_;
  return block;
}

CsvBlock CsvReader::next_block() {
  for (size_t bytes = kCsvBlockBytes; bytes <= kMaxCsvRecordBytes; bytes *= 2) {
    CsvBlock block = read(bytes);
    const bool is_last = std::cmp_equal(offset_ + block.text.size(), stamp_.size);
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
      remove_padding(block);
      return block;
    }
    if (is_last) {
      fail(line_, "a quote is never closed; if quotes are just text, set the option QUOTE to ''");
    }
  }
  fail(line_, "a quote is never closed, or the row is longer than the limit of 64 MiB");
}

// The size of the text's whole records.
size_t CsvReader::whole_records(std::string_view text) const {
  size_t whole = 0;
  for (size_t outside = 0;;) {
    const size_t quote = options_.quoting == false ? kNone : text.find('"', outside);
    const size_t line_end = text.substr(outside, quote - outside).find_last_of(kLineEnds);
    whole = line_end == kNone ? whole : outside + line_end + 1;
    if (quote == kNone) {
      return whole;
    }
    const bool opens = opens_field(text, quote);
    const size_t close = opens ? closing_quote(text, quote) : quote;
    if (close == kNone) {
      return whole;
    }
    if (opens) {
      check_quoted(text, quote, close);
    }
    outside = close + 1;
  }
}

// Anywhere else a quote is text, as in 5" disk.
bool CsvReader::opens_field(std::string_view text, size_t quote) const {
  if (layout_.padded && quote > 1 && text[quote - 1] == ' ') {
    return text[quote - 2] == layout_.delimiter;
  }
  return quote == 0 || text[quote - 1] == layout_.delimiter ||
         kLineEnds.find(text[quote - 1]) != kNone;
}

void CsvReader::check_quoted(std::string_view text, size_t open, size_t close) const {
  const auto line_at = [&](size_t offset) { return line_ + count_lines(text.substr(0, offset)); };
  const size_t next = layout_.delimiter == ' ' ? close + 1 : text.find_first_not_of(' ', close + 1);
  if (next >= text.size()) {
    return;  // The record ends in the next block.
  }
  if (text[next] != layout_.delimiter && kLineEnds.find(text[next]) == kNone) {
    fail(line_at(open),
         fmt::format("the field {} goes on after its closing quote on line {}; double the quotes "
                     "within it, or if quotes are just text, set the option QUOTE to ''",
                     quote_excerpt(text.substr(open, next + 1 - open)), line_at(close)));
  }
  if (options_.quoting || layout_.quotes_names ||
      text.substr(open, close - open).find('\n') == kNone) {
    return;
  }
  const size_t first = text.find_last_of(kLineEnds, open) + 1;
  if (are_rows(text.substr(first, text.find_first_of(kLineEnds, close) - first))) {
    fail(line_at(open),
         fmt::format("quotes join this line to line {}, though each could be a row; set the option "
                     "QUOTE to '\"' if they should, or to '' if quotes are just text",
                     line_at(close)));
  }
}

// Whether each line would load if quotes were text. Where every column is text, that says little.
bool CsvReader::are_rows(std::string_view lines) const {
  const auto is_row = [&](const std::string& line) {
    const std::vector<std::string> fields = split(line, {&layout_.delimiter, 1});
    std::vector<std::string> used;
    for (size_t i = 0; fields.size() == layout_.field_count && i < columns_.size(); ++i) {
      used.push_back(fields[layout_.column_fields[i]]);
    }
    return line.empty() || could_be_row(used, columns_);
  };
  return std::ranges::any_of(columns_, [](auto& column) { return column.type != kVarchar; }) &&
         std::ranges::all_of(split(lines, kLineEnds), is_row);
}

void CsvReader::remove_padding(CsvBlock& block) const {
  if (!layout_.padded) {
    return;
  }
  const std::string text(block.text);
  char* out = block.bytes.as<char>();
  for (size_t at = 0; at < text.size();) {
    const bool quoted = text[at] == '"' && options_.quoting != false && opens_field(text, at);
    const size_t end = (quoted ? closing_quote(text, at) : at) + 1;
    out = std::copy(&text[at], &text[end], out);
    at = end + (text[at] == layout_.delimiter && text[end] == ' ' ? 1 : 0);
  }
  block.text = {block.bytes.as<char>(), out};
}

void CsvReader::parse(const CsvBlock& block,
                      const std::function<void(const std::vector<CsvFields>&)>& visit) const {
  const auto line_at = [&](const char* place) {
    return block.first_line + count_lines({block.text.data(), place});
  };
  const auto fields = static_cast<int32_t>(layout_.field_count);
  arrow::csv::ParseOptions parsing;
  parsing.delimiter = layout_.delimiter;
  parsing.quoting = options_.quoting != false;
  parsing.newlines_in_values = true;
  parsing.ignore_empty_lines = fields > 1;
  parsing.invalid_row_handler = [&](const arrow::csv::InvalidRow& row) {
    if (row.text.find_first_not_of(std::string(" \t") + layout_.delimiter) != kNone) {
      fail(line_at(row.text.data()),
           fmt::format("expected {} fields but found {} in {}", row.expected_columns,
                       row.actual_columns, quote_excerpt(row.text)));
    }
    return arrow::csv::InvalidRowResult::Skip;
  };
  for (std::string_view text = block.text; !text.empty();) {
    context_.check_cancelled();
    arrow::csv::BlockParser parser(parsing, fields, -1, kBatchRows);
    uint32_t size = 0;
    ensure(parser.Parse(text, &size).ok() && size > 0, "Arrow could not parse a CSV block");
    try {
      visit(read_fields(parser));
    } catch (const BadValue& bad) {
      const uint64_t line = line_at(find_record(text, bad.row, fields, parsing));
      fail(line, bad.problem + (line == 1 && !options_.header ? kHeaderHint : ""));
    }
    text.remove_prefix(size);
  }
}

}  // namespace crosswind
