// Calls of functions that may be a plug-in's. Such a call keeps its function alive, so a plan may
// outlive the connection that has the plug-in.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/settings.h"
#include "expression/expression.h"

namespace crosswind {

// In order of preference.
using Overloads = std::vector<const ScalarFunction*>;

// The built-in functions of that name, or else those of the connection's plug-in.
Overloads overloads_of(std::string_view name);
Overloads overloads_of(std::string_view name, const Settings& settings);

// Picks the first that the arguments cast to implicitly.
ExprPtr make_call(std::string_view name, const Overloads& overloads, ExprList arguments);
// The arguments fit as they are.
ExprPtr make_call(const ScalarFunction& function, ExprList arguments);

// The sum of what the plug-ins' functions in the expression declare. Nothing if it calls none.
std::optional<double> plugin_cost(const ExprPtr& expr);
inline bool calls_plugin(const ExprPtr& expr) { return plugin_cost(expr).has_value(); }

}  // namespace crosswind
