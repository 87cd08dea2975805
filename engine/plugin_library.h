// Adds plug-ins to a session, and opens the shared libraries that hold them.
//
// A library is never unloaded, since results, plans and exceptions may point into it.
#pragma once

#include <filesystem>

#include "engine/registry.h"

namespace crosswind {

class Session;

// Keeps all that `add` adds, or throws Error(Plugin) and keeps none.
void add_plugins(Session& session, const std::string& origin,
                 const std::function<void(Registry&)>& add);

// Likewise. A relative path starts at the current folder; no other place is searched. A file that
// has been rebuilt is loaded anew.
void load_library(Session& session, const std::filesystem::path& file);

}  // namespace crosswind
