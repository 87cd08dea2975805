// Runs one record and compares what happens with what it expects.
#pragma once

#include <optional>
#include <string>

#include "engine/crosswind.h"
#include "tests/sqllogictest/record.h"

namespace crosswind::sqllogictest {

// What went wrong, if anything. With `replay`, a query's plan is made for that number of workers,
// saved, and then run.
std::optional<std::string> check(const Record& record, Connection& connection,
                                 const std::optional<std::string>& replay);

}  // namespace crosswind::sqllogictest
