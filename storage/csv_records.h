// The first records of a CSV file, from which its layout is worked out.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "storage/file_import.h"

namespace crosswind {

inline constexpr size_t kCsvBlockBytes = size_t{1} << 20;
inline constexpr size_t kMaxCsvRecordBytes = size_t{64} << 20;

struct CsvRecord {
  size_t filled() const;  // How many fields are not blank.

  char delimiter = ',';
  std::vector<std::string> fields;
  bool starts_quoted = false;
  size_t end = 0;  // In the file, in bytes.
};

class CsvStart {
 public:
  // Throws if the file is plainly not UTF-8 text.
  explicit CsvStart(const ImportFile& file);

  // The one that is given, or else all that people use.
  std::string delimiters() const;
  // A few, none of them blank.
  std::vector<CsvRecord> records(char delimiter) const;
  // Where the text begins, after any byte order mark.
  size_t first_byte() const { return text_.starts_with("\xEF\xBB\xBF") ? 3 : 0; }
  uint64_t line_at(size_t offset) const;

 private:
  const ImportFile& file_;
  std::string text_;
};

bool is_blank(std::string_view field);
uint64_t count_lines(std::string_view text);

}  // namespace crosswind
