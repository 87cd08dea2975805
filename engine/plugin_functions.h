// The scalar functions that plug-ins have added to a connection, with Registry::add_function().
#pragma once

#include <string_view>
#include <vector>

#include "core/value.h"
#include "engine/registry.h"

namespace crosswind {

// From its name in SQL, such as "decimal(15, 2)". Throws Error(Plugin) for anything else.
Type type_named(std::string_view name);

// Adds a row of system.strategies for each overload.
void list_plugin_functions(const Settings& settings, const PluginOrigins& origins,
                           std::vector<std::vector<Value>>& rows);

}  // namespace crosswind
