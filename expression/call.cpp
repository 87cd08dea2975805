#include "expression/call.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "functions/plugin_function.h"

namespace crosswind {

Overloads overloads_of(std::string_view name) {
  Overloads overloads;
  for (const ScalarFunction& function : scalar_functions()) {
    if (function.name == name) {
      overloads.push_back(&function);
    }
  }
  return overloads;
}

Overloads overloads_of(std::string_view name, const Settings& settings) {
  Overloads overloads = overloads_of(name);
  for (const Settings::Plugin& plugin : settings.plugins(kPluginFunctions)) {
    if (plugin.name == name) {
      std::ranges::transform(overloads_in(plugin), std::back_inserter(overloads),
                             [](const auto& function) { return function.get(); });
    }
  }
  return overloads;
}

ExprPtr make_call(std::string_view name, const Overloads& overloads, ExprList arguments) {
  std::vector<Type> types;
  for (const ExprPtr& argument : arguments) {
    types.push_back(argument->type);
  }
  // Failing all else, a BIGINT may be a length or a position: the cast checks its range.
  const auto narrows = [](Type from, Type to) {
    return casts_implicitly(from, to) || (from.is_integer() && to.is_integer());
  };
  for (const auto fits : {&casts_implicitly, +narrows}) {
    for (const ScalarFunction* function : overloads) {
      if (std::ranges::equal(types, function->parameters, fits)) {
        std::ranges::transform(arguments, function->parameters, arguments.begin(), make_cast);
        return make_call(*function, std::move(arguments));
      }
    }
  }
  std::vector<std::string> signatures;
  for (const ScalarFunction* function : overloads) {
    signatures.push_back(signature(name, function->parameters));
  }
  throw Error(ErrorKind::Binding, "there is no function {}{}{}", signature(name, types),
              signatures.empty() ? "" : "; there is ", fmt::join(signatures, " and "));
}

ExprPtr make_call(std::string_view name, ExprList arguments) {
  return make_call(name, overloads_of(name), std::move(arguments));
}

std::optional<double> plugin_cost(const ExprPtr& expr) {
  const PluginFunction* plugin = PluginFunction::of(expr->function);
  std::optional<double> total = plugin != nullptr ? std::optional(plugin->cost()) : std::nullopt;
  for (const ExprPtr& child : expr->children) {
    if (const std::optional<double> cost = plugin_cost(child)) {
      total = total.value_or(0) + *cost;
    }
  }
  return total;
}

}  // namespace crosswind
