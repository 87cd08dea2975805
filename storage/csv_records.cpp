#include "storage/csv_records.h"

#include <arrow/csv/parser.h>
#include <fcntl.h>

#include <algorithm>

#include "core/error.h"
#include "storage/csv_spelling.h"
#include "storage/file.h"

namespace crosswind {

size_t CsvRecord::filled() const { return fields.size() - std::ranges::count_if(fields, is_blank); }

// Reads at least one whole line.
CsvStart::CsvStart(const ImportFile& file) : file_(file) {
  const File bytes(file.path, O_RDONLY | O_NONBLOCK);
  const size_t most = std::min(bytes.size(), kMaxCsvRecordBytes);
  do {
    // Asking a folder or a pipe for even one byte makes the system say what is wrong.
    text_.resize(std::clamp<size_t>(most, 1, std::max(kCsvBlockBytes, 2 * text_.size())));
  } while (bytes.read(0, std::as_writable_bytes(std::span(text_))) == text_.size() &&
           text_.size() < most && count_lines(text_) == 0);
  text_.resize(std::min(text_.size(), most));
  const std::pair<std::string_view, const char*> marks[] = {
      {"\xFF\xFE", "UTF-16; save it as UTF-8"},
      {"\xFE\xFF", "UTF-16; save it as UTF-8"},
      {"\x1F\x8B", "compressed; unpack it first"},
      {"PK\x03\x04", "an archive or a workbook; save it as CSV"},
      {"PAR1\x15", "Parquet, not CSV"}};
  for (const auto& [mark, problem] : marks) {
    if (text_.starts_with(mark)) {
      throw Error(ErrorKind::Data, "'{}' is {}", file.path.string(), problem);
    }
  }
}

std::string CsvStart::delimiters() const {
  return file_.delimiter ? std::string(1, *file_.delimiter) : ",;\t|";
}

std::vector<CsvRecord> CsvStart::records(char delimiter) const {
  constexpr size_t kMostRecords = 40;
  arrow::csv::ParseOptions options;
  options.delimiter = delimiter;
  options.quoting = file_.quoting != false;
  options.ignore_empty_lines = false;
  std::vector<CsvRecord> records;
  for (size_t offset = first_byte(); offset < text_.size() && records.size() < kMostRecords;) {
    arrow::csv::BlockParser parser(options, -1, -1, /*max_num_rows=*/1);
    uint32_t size = 0;
    if (!parser.ParseFinal(std::string_view(text_).substr(offset), &size).ok() ||
        parser.num_rows() == 0) {
      break;
    }
    CsvRecord record{delimiter, {}, text_[offset] == '"', offset + size};
    offset += size;
    std::ignore = parser.VisitLastRow([&](const uint8_t* data, uint32_t length, bool, bool) {
      record.fields.emplace_back(data, data + length);
      return arrow::Status::OK();
    });
    if (record.filled() > 0) {
      records.push_back(std::move(record));
    }
  }
  return records;
}

uint64_t CsvStart::line_at(size_t offset) const {
  return 1 + count_lines(std::string_view(text_).substr(0, offset));
}

bool is_blank(std::string_view field) { return without_spaces(field).empty(); }

uint64_t count_lines(std::string_view text) {
  const char end = text.find('\n') != std::string_view::npos ? '\n' : '\r';
  uint64_t lines = 0;
  for (size_t at = text.find(end); at != std::string_view::npos; at = text.find(end, at + 1)) {
    ++lines;
  }
  return lines;
}

}  // namespace crosswind
