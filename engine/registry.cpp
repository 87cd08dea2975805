#include "engine/registry.h"

#include "core/error.h"

namespace crosswind {

void Registry::extend(Settings& settings, PluginOrigins& origins, const std::string& origin,
                      const std::function<void(Registry&)>& add) {
  Registry registry(settings);
  try {
    add(registry);
  } catch (const std::exception& failure) {
    throw Error(ErrorKind::Plugin, "cannot load plug-in {}: {}", origin, failure.what());
  } catch (...) {
    blame("plug-in " + origin);
  }
  settings = std::move(registry.settings_);
  for (const auto& added : registry.added_) {
    origins[added] = origin;
  }
}

}  // namespace crosswind
