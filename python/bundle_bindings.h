// Bundles, for crosswind.bundles.
#pragma once

#include <nanobind/nanobind.h>

namespace crosswind {

void bind_bundles(nanobind::module_& module);

}  // namespace crosswind
