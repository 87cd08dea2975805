// A physical plan as JSON from which it can be made again, apart from what depends on the data:
// estimates, and the verdicts on partitions.
//
// "operators" and "expressions" are flat lists, whose items refer to each other by position. The
// operators have the positions that plan_to_json() gives them as ids.
#pragma once

#include "engine/replay/footing.h"
#include "engine/replay/value_codec.h"

namespace crosswind::replay {

// `answered` are the groupings that the plan has the answer of.
Json encode_plan(const Plan& plan, const std::vector<NodePtr>& answered, const Footing& footing);

struct DecodedPlan {
  Plan plan;
  std::vector<NodePtr> answered;
  std::vector<NodePtr> operators;  // By id.
};

// Over the tables of the footing, and the plug-in functions that the settings have.
DecodedPlan decode_plan(const Json& json, const Footing& footing, const Settings& settings);

}  // namespace crosswind::replay
