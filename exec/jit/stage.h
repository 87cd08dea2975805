// A stage is a run of a pipeline's steps that compiles to one loop.
//
// Values stay in registers within a stage, and pass to the next through the frame's vectors. A
// stage starts anew after a BatchStep, and at an ExpandStep, which becomes its loop's header. So a
// stage's output never outgrows a batch: an expanding one stops after a batch of copies, and
// resumes.
#pragma once

#include <vector>

#include "exec/steps/pipeline_thread.h"

namespace crosswind {

struct Stage {
  // `progress` says which input rows are left. `inputs` and `outputs` are vectors by slot, and may
  // be the same. Gives the rows that came out.
  using Function = uint64_t (*)(Progress* progress, void* const* inputs, void* const* outputs,
                                PipelineThread::Meter* meters, uint64_t capacity,
                                void* const* states);

  size_t first_step = 0;
  size_t end_step = 0;
  size_t size = 0;              // In instructions.
  Function function = nullptr;  // Null for a stage that is one BatchStep.
};

}  // namespace crosswind
