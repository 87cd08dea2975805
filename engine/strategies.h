// The table system.strategies: every strategy, rule and rewrite that a connection has.
#pragma once

#include "engine/registry.h"
#include "sql/binder.h"

namespace crosswind {

// It reads both when a query names it.
sql::SystemTable strategies_table(const Settings& settings, const PluginOrigins& origins);

}  // namespace crosswind
