// An executor decides how control flows through a pipeline's steps, and nothing else.
#pragma once

#include <functional>
#include <string>

#include "exec/steps/pipeline_thread.h"

namespace crosswind {

// Takes the morsel that is open on its thread from the source to the sink.
using MorselRunner = std::function<void()>;

// A pipeline made ready to run. Each thread asks it for a runner of its own. It serves any
// pipeline with the same code_of().
using PreparedPipeline = std::function<MorselRunner(PipelineThread&)>;

struct Executor {
  std::string name;
  // The time that this takes is the query's compile time.
  std::function<PreparedPipeline(const Pipeline&, QueryContext&)> prepare;
};

}  // namespace crosswind
