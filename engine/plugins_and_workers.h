// Workers have no plug-ins. Most have done their work once there is a plan, but functions, filter
// kinds and pruning rules may run with it.
#pragma once

#include <string>
#include <vector>

#include "core/settings.h"
#include "plan/plan.h"

namespace crosswind {

// Keeps a bound plan in this process if it calls a plug-in's function. Lists that among the
// fallbacks, or else each plug-in that the workers will do without.
void keep_plugins_from_workers(Plan& plan, const Settings& settings,
                               std::vector<std::string>& fallbacks);

}  // namespace crosswind
