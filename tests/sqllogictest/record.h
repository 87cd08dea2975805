// The records of a sqllogictest file, as the engine `postgresql` sees them.
//
// Beyond SQLite's format, `statement error` may be followed by a part of the message, and the
// values of a row may share a line, separated by tabs.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace crosswind::sqllogictest {

struct Record {
  enum class Kind { Statement, Failure, Query };

  Kind kind = Kind::Statement;
  size_t line = 0;
  std::string sql;
  std::string message;  // Of a Failure.

  // Of a Query.
  std::string types;  // A letter per column: I, R or T.
  std::string sort;   // nosort, rowsort or valuesort.
  size_t hash_threshold = 0;
  std::vector<std::string> expected;
};

// Leaves out CREATE INDEX, which changes no answer. Throws if the file is malformed.
std::vector<Record> read_records(const std::filesystem::path& file);

}  // namespace crosswind::sqllogictest
