// The executor `auto`: starts each pipeline vectorized, and compiles it only if the work that is
// left will repay that. After Kohn, Leis and Neumann, "Adaptive Execution of Compiled Queries"
// (2018).
//
// Say a thread has spent 10 ms in a pipeline's steps when a tenth of the morsels have been handed
// out. On two threads 180 ms are left, of which compiled code may save a fifth. That repays 8 ms of
// compiling, so the thread compiles while the other runs on. A fused loop is not always the faster,
// so each thread then gives both kinds of code a few morsels in turn, and keeps the winner.
#pragma once

#include "exec/steps/executor.h"

namespace crosswind {

extern const Setting kJitReturn;

PreparedPipeline prepare_auto(const Pipeline& pipeline, QueryContext& context);

}  // namespace crosswind
