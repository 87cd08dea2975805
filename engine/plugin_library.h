// Opens the shared library of a plug-in.
//
// A library is never unloaded, since results, plans and exceptions may point into it.
#pragma once

#include <filesystem>

#include "engine/registry.h"

namespace crosswind {

// Adds all of its strategies, or throws Error(Plugin) and adds none. A relative path starts at the
// current folder; no other place is searched. A file that has been rebuilt is loaded anew.
void load_library(const std::filesystem::path& file, Settings& settings, PluginOrigins& origins);

}  // namespace crosswind
