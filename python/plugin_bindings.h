// The native half of crosswind.plugins.
#pragma once

#include <nanobind/nanobind.h>

namespace crosswind {

void bind_plugins(nanobind::module_& module);

}  // namespace crosswind
