// Aggregate functions, each a formula over a few accumulators that executors know how to update
// and merge: avg(x) is Sum(x) / Count(x).
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "expression/expression.h"

namespace crosswind {

// All ignore NULLs, and all but Count give NULL for no values. Any gives some value of its group.
// WideSum takes and gives the packed numbers of functions/wide_number.h.
enum class Accumulator : uint8_t { Count, Sum, Min, Max, Any, WideSum };

std::string_view to_string(Accumulator accumulator);
// Whether a value counts again when it comes again.
bool heeds_duplicates(Accumulator accumulator);

// Throws Error(Binding) if the accumulator does not take the type.
Type accumulated_type(Accumulator accumulator, Type argument);

struct AggregateFunction {
  // Adds an accumulator to the grouping and gives its result. count(*) counts the constant TRUE.
  using Accumulate = std::function<ExprPtr(Accumulator, ExprPtr argument)>;

  std::string_view name;
  ExprPtr (*formula)(const ExprList& arguments, const Accumulate& accumulate);
  size_t arguments = 1;
};

const std::vector<AggregateFunction>& aggregate_functions();

}  // namespace crosswind
