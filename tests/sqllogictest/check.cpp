#include "tests/sqllogictest/check.h"

#include <fmt/format.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/MD5.h>

#include <algorithm>
#include <cmath>

namespace crosswind::sqllogictest {
namespace {

using Values = std::vector<std::string>;

// I cuts a number to a whole one, R gives it three decimals, and T is its text.
std::string format_value(const Value& value, char letter) {
  const Type type = value.type();
  const std::string text = value.to_string();
  if (value.is_null() || letter == 'T' || !(type.is_number() || type == kBoolean)) {
    return text.empty() ? "(empty)" : text;
  }
  if (letter == 'I' && !type.is_float()) {
    return fmt::to_string(value.as_integer() / power_of_ten(type.scale));
  }
  const double number = type.is_float() ? value.as_double() : std::stod(text);
  // Adding zero takes the sign off a negative one.
  return letter == 'I' ? fmt::format("{:.0f}", std::trunc(number) + 0.0)
                       : fmt::format("{:.3f}", number + 0.0);
}

Values sorted_values(const Result& result, const Record& record) {
  std::vector<Values> rows;
  for (const std::vector<Value>& row : result.rows()) {
    Values& formatted = rows.emplace_back();
    for (const Value& value : row) {
      formatted.push_back(format_value(value, record.types[formatted.size()]));
    }
  }
  if (record.sort == "rowsort") {
    std::ranges::sort(rows);
  }
  Values values;
  for (const Values& row : rows) {
    values.insert(values.end(), row.begin(), row.end());
  }
  if (record.sort == "valuesort") {
    std::ranges::sort(values);
  }
  return values;
}

std::string digest(const Values& values) {
  llvm::MD5 hash;
  for (const std::string& value : values) {
    hash.update(value + "\n");
  }
  return fmt::format("{} values hashing to {}", values.size(), hash.final().digest().c_str());
}

std::string as_rows(const Values& values, size_t width) {
  std::string text;
  for (size_t i = 0; i < values.size(); ++i) {
    text += (i % width == 0 ? "\n  " : "\t") + values[i];
  }
  return text;
}

std::optional<std::string> check_rows(const Record& record, const Result& result) {
  const size_t width = record.types.size();
  if (result.types().size() != width) {
    return fmt::format("wrong answer: {} columns, not {}", result.types().size(), width);
  }
  const Values values = sorted_values(result, record);
  const Values hashed = {digest(values)};
  if (values == record.expected || hashed == record.expected) {
    return std::nullopt;
  }
  const bool too_many = record.hash_threshold > 0 && values.size() > record.hash_threshold;
  return fmt::format("wrong answer; expected:{}\ngot:{}", as_rows(record.expected, width),
                     as_rows(too_many ? hashed : values, width));
}

// None if the text is no single query, or reads what may have changed before its plan runs.
std::optional<std::string> saved_plan(const std::string& text, Connection& connection,
                                      const std::string& workers) {
  const std::string own_workers = connection.get("workers");
  connection.set("workers", workers);
  std::optional<std::string> plan;
  try {
    plan = connection.plan(text);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Syntax) {
      throw;
    }
  }
  connection.set("workers", own_workers);
  const auto assumes = [&](const char* subject) { return plan->find(subject) != plan->npos; };
  return plan && (assumes("the clock's") || assumes("the content of system")) ? std::nullopt : plan;
}

}  // namespace

std::optional<std::string> check(const Record& record, Connection& connection,
                                 const std::optional<std::string>& replay) {
  const bool should_fail = record.kind == Record::Kind::Failure;
  try {
    const std::optional<std::string> plan = replay && record.kind == Record::Kind::Query
                                                ? saved_plan(record.sql, connection, *replay)
                                                : std::nullopt;
    const Result result = plan ? connection.run(*plan) : connection.sql(record.sql);
    if (should_fail) {
      return "expected an error, but the statement succeeded";
    }
    return record.kind == Record::Kind::Query ? check_rows(record, result) : std::nullopt;
  } catch (const Error& error) {
    if (should_fail && std::string_view(error.what()).find(record.message) != std::string::npos) {
      return std::nullopt;
    }
    return fmt::format("unexpected error: {}", error.what());
  } catch (const std::exception& bug) {
    return fmt::format("exception: {}", bug.what());
  }
}

}  // namespace crosswind::sqllogictest
