// The cost model that knows this engine's operators. Its costs are nanoseconds of one thread.
#pragma once

#include "optimizer/cost/cost_model.h"

namespace crosswind {

std::unique_ptr<CostModel> make_physical_cost(const Settings& settings);

}  // namespace crosswind
