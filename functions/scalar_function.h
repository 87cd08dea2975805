// The table of scalar functions. A function is one body and one table row, in the file of its kind.
//
// All of them are strict (NULL in, NULL out) and deterministic. Operators, casts, CASE and COALESCE
// are not functions but kinds of expression, since they depend on scales or see NULLs.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/type.h"

namespace crosswind {

struct Primitive;

struct ScalarFunction {
  std::string_view name;
  std::vector<Type> parameters;
  Type result;
  const Primitive* body = nullptr;
  // The message when the body fails; empty if it cannot.
  std::string_view failure;
  // Bounds an integer result, given bounds on the arguments. Null if only the type does.
  Range (*range)(std::span<const Range> arguments) = nullptr;
};

// Overloads of one name come in order of preference.
std::span<const ScalarFunction> scalar_functions();

}  // namespace crosswind
