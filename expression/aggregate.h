// Aggregate functions, each a formula over a few accumulators that executors know how to update
// and merge: avg(x) is Sum(x) / Count(x).
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "expression/expression.h"

namespace crosswind {

// All ignore NULLs, and all but Count give NULL for no values. Any gives some value of its group.
enum class Accumulator : uint8_t { Count, Sum, Min, Max, Any };

std::string_view to_string(Accumulator accumulator);

// Throws Error(Binding) if the accumulator does not take the type.
Type accumulated_type(Accumulator accumulator, Type argument);

struct AggregateFunction {
  // Adds an accumulator to the grouping and gives its result. count(*) counts the constant TRUE.
  using Accumulate = std::function<ExprPtr(Accumulator, ExprPtr argument)>;

  std::string_view name;
  ExprPtr (*formula)(const ExprPtr& argument, const Accumulate& accumulate);
};

const std::vector<AggregateFunction>& aggregate_functions();

}  // namespace crosswind
