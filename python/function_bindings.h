// Scalar functions in Python, which take and give Arrow arrays.
#pragma once

#include <nanobind/nanobind.h>

namespace crosswind {

void bind_functions(nanobind::module_& module);

}  // namespace crosswind
