// The JSON and text forms of what planning did. docs/explaining.md describes both.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "optimizer/optimizer_profile.h"

namespace crosswind {

nlohmann::ordered_json planning_to_json(const OptimizerProfile& profile);

// All that was traced: the plan after each pass, and a table for each join. Empty if nothing was.
std::string trace_to_text(const OptimizerProfile& profile);

// A line for each fallback, and one with the effort of the searches if there were any.
std::string effort_to_text(const OptimizerProfile& profile);

// Adds to what a connection traces, for as long as it lives.
class ScopedTrace {
 public:
  ScopedTrace(Settings& settings, bool rewrites, bool searches);
  ScopedTrace(const ScopedTrace&) = delete;
  ~ScopedTrace();

 private:
  Settings& settings_;
  std::optional<Settings> before_;
};

}  // namespace crosswind
