// Functions that the binder expands into other expressions: those that see NULLs, take any number
// of arguments or depend on a decimal's scale, and other names for scalar functions.
#pragma once

#include <span>
#include <string_view>

#include "expression/call.h"
#include "sql/bind/operand.h"

namespace crosswind::sql {

struct Macro {
  std::string_view name;
  size_t min_arguments = 0;
  size_t max_arguments = 0;
  ExprPtr (*expand)(const Operands& arguments) = nullptr;
};

// A macro hides the scalar function of its name.
std::span<const Macro> macros();

// As make_call, with untyped arguments taking the types of the parameters.
ExprPtr call_function(std::string_view name, const Operands& arguments);
ExprPtr call_function(std::string_view name, const Overloads& overloads, const Operands& arguments);

}  // namespace crosswind::sql
