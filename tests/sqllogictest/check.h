// Runs one record and compares what happens with what it expects.
#pragma once

#include <optional>
#include <string>

#include "engine/crosswind.h"
#include "tests/sqllogictest/record.h"

namespace crosswind::sqllogictest {

// What went wrong, if anything.
std::optional<std::string> check(const Record& record, Connection& connection);

}  // namespace crosswind::sqllogictest
