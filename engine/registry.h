// What plug-ins are added through, and where each of a connection's came from.
//
//   registry.add(kPlanner, "mine", "the largest relation last", search_my_way);
//
// The first argument is the table of built-in strategies that it joins, and decides the type of the
// last. The name becomes a value of that table's setting.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/strategy.h"

namespace crosswind {

struct FunctionDefinition;

// By setting and name: a library's path, a Python class or the like.
using PluginOrigins = std::map<std::pair<const Setting*, std::string>, std::string>;

class Registry {
 public:
  // Keeps all that `add` adds, or nothing if it throws. The error then names the origin.
  static void extend(Settings& settings, PluginOrigins& origins, const std::string& origin,
                     const std::function<void(Registry&)>& add);

  // It takes the place of any plug-in of that kind and name.
  template <class Interface>
  void add(const StrategySetting<Interface>& kind, const std::string& name, std::string description,
           std::type_identity_t<Interface> implementation) {
    kind.add(settings_, {name, std::move(description), std::move(implementation)});
    added_.emplace_back(&kind, name);
  }

  // See functions/plugin_function.h. Those of one name that are added together are overloads, in
  // order of preference, and take the place of any earlier ones.
  void add_function(FunctionDefinition function);

 private:
  explicit Registry(Settings settings) : settings_(std::move(settings)) {}

  Settings settings_;
  std::vector<PluginOrigins::key_type> added_;
};

}  // namespace crosswind
