#include "exec/push/push_executor.h"

namespace crosswind {
namespace {

// Takes a batch from a step on to the sink. False once the sink wants no more of the morsel.
bool push(PipelineThread& thread, size_t step, size_t rows) {
  const std::vector<Step>& steps = thread.pipeline().steps;
  for (; step < steps.size() && !steps[step].as<ExpandStep>(); ++step) {
    rows = thread.apply(step, rows);
    if (rows == 0) {
      return true;
    }
  }
  if (step == steps.size()) {
    return thread.deliver(rows);
  }
  thread.begin_expansion(step, rows);
  while (const size_t copies = thread.expand(step)) {
    if (!push(thread, step + 1, copies)) {
      return false;
    }
  }
  return true;
}

}  // namespace

PreparedPipeline prepare_push(const Pipeline& /*pipeline*/, QueryContext& /*context*/) {
  return [](PipelineThread& thread) -> MorselRunner {
    return [&thread] {
      while (const size_t rows = thread.read()) {
        if (!push(thread, 0, rows)) {
          return;
        }
      }
    };
  };
}

}  // namespace crosswind
