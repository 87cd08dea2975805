// The JIT executor: takes batches from the shared source, and runs the steps as fused, compiled
// loops, in which no vector kernel is called and values stay in registers.
#pragma once

#include "exec/jit/compiler.h"
#include "exec/steps/executor.h"

namespace crosswind {

extern const Setting kJitLevel;

PreparedPipeline prepare_jit(const Pipeline& pipeline, QueryContext& context);

// The same at the level that suits the caller, unless `jit_level` names one.
PreparedPipeline prepare_compiled(const Pipeline& pipeline, JitLevel suited, QueryContext& context);
// A guess at how long that takes. Zero if the code is in the cache.
double compile_milliseconds(const Pipeline& pipeline, JitLevel suited, QueryContext& context);

}  // namespace crosswind
