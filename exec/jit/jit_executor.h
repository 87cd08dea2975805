// The JIT executor: takes batches from the shared source, and runs the steps as fused, compiled
// loops, in which no vector kernel is called and values stay in registers.
#pragma once

#include "exec/steps/executor.h"

namespace crosswind {

PreparedPipeline prepare_jit(const Pipeline& pipeline, QueryContext& context);

}  // namespace crosswind
