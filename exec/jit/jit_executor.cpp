#include "exec/jit/jit_executor.h"

#include "exec/jit/compiler.h"

namespace crosswind {
namespace {

std::vector<Stage> stages_of(const std::vector<Step>& steps) {
  std::vector<Stage> stages;
  for (size_t step = 0; step < steps.size(); ++step) {
    const auto* map = steps[step].as<MapStep>();
    const size_t size = map != nullptr ? map->instructions.size() : 1;
    if (step == 0 || steps[step].as<ExpandStep>() || steps[step].as<BatchStep>() ||
        steps[step - 1].as<BatchStep>() || stages.back().size + size > MapStep::kMaxInstructions) {
      stages.push_back({step});
    }
    stages.back().end_step = step + 1;
    stages.back().size += size;
  }
  return stages;
}

// A module has a fixed cost, so stages share one, but no more of them than compile in a moment.
std::vector<std::shared_ptr<void>> compile(const Pipeline& pipeline, std::span<Stage> stages,
                                           QueryContext& context) {
  std::vector<std::shared_ptr<void>> code;
  while (!stages.empty()) {
    size_t count = 0;
    for (size_t size = 0; count < stages.size() && size < MapStep::kMaxInstructions; ++count) {
      size += stages[count].size;
    }
    context.check_cancelled();
    code.push_back(compile_stages(pipeline, stages.first(count), simd_of(context.settings())));
    stages = stages.subspan(count);
  }
  return code;
}

size_t call(PipelineThread& thread, const Stage& stage, Progress& progress, void* const* inputs) {
  const Frame& frame = thread.frame();
  const size_t rows = stage.function(&progress, inputs, frame.vectors(), thread.meters().data(),
                                     frame.capacity(), frame.states());
  frame.check();
  thread.lap(stage.end_step);
  return rows;
}

// Takes a batch through the stages to the sink. False once the sink wants no more of the morsel.
bool run(PipelineThread& thread, std::span<const Stage> stages, size_t rows) {
  if (rows == 0 || stages.empty()) {
    return rows == 0 || thread.deliver(rows);
  }
  const Stage& stage = stages.front();
  const std::span<const Stage> rest = stages.subspan(1);
  if (stage.function == nullptr) {
    return run(thread, rest, thread.apply(stage.first_step, rows));
  }
  if (!thread.pipeline().steps[stage.first_step].as<ExpandStep>()) {
    Progress progress{rows};
    return run(thread, rest, call(thread, stage, progress, thread.frame().vectors()));
  }
  thread.begin_expansion(stage.first_step, rows);
  while (Expansion* expansion = thread.resume_expansion(stage.first_step)) {
    if (!run(thread, rest, call(thread, stage, expansion->progress, expansion->vectors.data()))) {
      return false;
    }
  }
  return true;
}

}  // namespace

PreparedPipeline prepare_jit(const Pipeline& pipeline, QueryContext& context) {
  std::vector<Stage> stages = stages_of(pipeline.steps);
  auto code = compile(pipeline, stages, context);
  return
      [stages = std::move(stages), code = std::move(code)](PipelineThread& thread) -> MorselRunner {
        return [&thread, stages] {
          while (const size_t rows = thread.read()) {
            if (!run(thread, stages, rows)) {
              return;
            }
          }
        };
      };
}

}  // namespace crosswind
