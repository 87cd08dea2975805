#include "tests/sqllogictest/record.h"

#include <fstream>
#include <sstream>
#include <utility>

#include "core/error.h"

namespace crosswind::sqllogictest {
namespace {

constexpr std::string_view kEngine = "postgresql";

class Lines {
 public:
  explicit Lines(const std::filesystem::path& file) : file_(file), stream_(file) {
    if (!stream_) {
      throw Error(ErrorKind::Storage, "cannot read {}", file.string());
    }
  }

  bool next(std::string& line) {
    if (!std::getline(stream_, line)) {
      return false;
    }
    ++number_;
    line.erase(line.find_last_not_of('\r') + 1);
    return true;
  }

  size_t number() const { return number_; }

  [[noreturn]] void fail(std::string_view line) const {
    throw Error(ErrorKind::Syntax, "{}:{}: cannot understand \"{}\"", file_.string(), number_,
                line);
  }

 private:
  std::filesystem::path file_;
  std::ifstream stream_;
  size_t number_ = 0;
};

// Reads the SQL and any expected values, up to an empty line.
void read_body(Lines& lines, Record& record) {
  std::string line;
  while (lines.next(line) && !line.empty() && line != "----") {
    record.sql += (record.sql.empty() ? "" : "\n") + line;
  }
  const bool has_values = line == "----";
  while (has_values && lines.next(line) && !line.empty()) {
    std::istringstream row(line);
    for (std::string value; std::getline(row, value, '\t');) {
      record.expected.push_back(value);
    }
  }
}

// Reads what follows `statement` or `query` on a record's first line.
bool read_header(std::string_view command, std::istream& words, Record& record) {
  if (command == "query") {
    record.kind = Record::Kind::Query;
    record.sort = "nosort";
    words >> record.types >> record.sort;
    return !record.types.empty() && record.types.find_first_not_of("IRT") == std::string::npos &&
           (record.sort == "nosort" || record.sort == "rowsort" || record.sort == "valuesort");
  }
  std::string outcome;
  std::getline(words >> outcome >> std::ws, record.message);
  record.kind = outcome == "ok" ? Record::Kind::Statement : Record::Kind::Failure;
  return command == "statement" && (outcome == "ok" || outcome == "error");
}

}  // namespace

std::vector<Record> read_records(const std::filesystem::path& file) {
  Lines lines(file);
  std::vector<Record> records;
  size_t hash_threshold = 0;
  bool skip = false;
  for (std::string line; lines.next(line);) {
    std::istringstream words(line);
    std::string command;
    if (!(words >> command) || command.starts_with('#')) {
      continue;
    }
    if (command == "skipif" || command == "onlyif") {
      std::string engine;
      words >> engine;
      skip |= (engine == kEngine) == (command == "skipif");
      continue;
    }
    const bool skipped = std::exchange(skip, false);
    if (command == "hash-threshold") {
      words >> hash_threshold;
    } else if (command != "halt") {
      Record record{.line = lines.number(), .hash_threshold = hash_threshold};
      if (!read_header(command, words, record)) {
        lines.fail(line);
      }
      read_body(lines, record);
      if (!skipped && !record.sql.starts_with("CREATE INDEX")) {
        records.push_back(std::move(record));
      }
    } else if (!skipped) {
      break;
    }
  }
  return records;
}

}  // namespace crosswind::sqllogictest
