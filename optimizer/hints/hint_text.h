// The hints that make any planner repeat a traced search, under any estimator and cost model.
#pragma once

#include <string>

#include "optimizer/optimizer_profile.h"

namespace crosswind {

// Its tree, build sides and algorithms.
std::string tree_hints(const OptimizerProfile::Search& search);
// The rows of its relations and joins.
std::string row_hints(const OptimizerProfile::Search& search);

}  // namespace crosswind
