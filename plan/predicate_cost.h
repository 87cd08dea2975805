// What it costs to test a predicate, judged by its text alone.
#pragma once

#include "expression/expression.h"

namespace crosswind {

// A predicate that is implied by another repays its test only if it keeps less than this.
inline constexpr double kMostKeptByImplied = 0.85;

// Rough nanoseconds for each row.
double static_cost(const ExprPtr& expr);

bool calls_function(const ExprPtr& expr);

}  // namespace crosswind
