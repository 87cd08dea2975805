#include "exec/jit/jit_executor.h"

#include <atomic>

#include "exec/jit/code_cache.h"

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
                                           JitLevel level, QueryContext& context) {
  std::vector<std::shared_ptr<void>> code;
  while (!stages.empty()) {
    size_t count = 0;
    for (size_t size = 0; count < stages.size() && size < MapStep::kMaxInstructions; ++count) {
      size += stages[count].size;
    }
    context.check_cancelled();
    code.push_back(
        compile_stages(pipeline, stages.first(count), simd_of(context.settings()), level));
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

PreparedPipeline compiled(const Pipeline& pipeline, JitLevel level, QueryContext& context) {
  std::vector<Stage> stages = stages_of(pipeline.steps);
  auto code = compile(pipeline, stages, level, context);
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

JitLevel level_of(JitLevel suited, const Settings& settings) {
  const int64_t named = settings.number(kJitLevel);
  return named == 0 ? suited : static_cast<JitLevel>(named - 1);
}

// Empty if no code is to be kept.
std::string cache_key(const Pipeline& pipeline, JitLevel level, const Settings& settings) {
  return settings.text(kCodeCache) == "off"
             ? std::string()
             : code_of(pipeline) + static_cast<char>(simd_of(settings)) + static_cast<char>(level);
}

// The first compilation of a process also loads LLVM and the bitcode.
std::atomic<bool> has_compiled = false;

}  // namespace

const Setting kJitLevel = Setting::choice(
    "jit_level", {"auto", "none", "quick", "full"},
    "How much compiled code is optimized. auto means quick for the jit executor, and lets the auto "
    "executor choose by the work that is left.");

PreparedPipeline prepare_jit(const Pipeline& pipeline, QueryContext& context) {
  return prepare_compiled(pipeline, JitLevel::Quick, context);
}

PreparedPipeline prepare_compiled(const Pipeline& pipeline, JitLevel suited,
                                  QueryContext& context) {
  const JitLevel level = level_of(suited, context.settings());
  std::string key = cache_key(pipeline, level, context.settings());
  PreparedPipeline code = key.empty() ? nullptr : find_cached_code(key);
  if (!code) {
    code = compiled(pipeline, level, context);
    has_compiled = true;
    if (!key.empty()) {
      cache_code(std::move(key), code);
    }
  }
  return code;
}

double compile_milliseconds(const Pipeline& pipeline, JitLevel suited, QueryContext& context) {
  constexpr double kToLoad = 10;
  // By JitLevel.
  constexpr double kPerPipeline[] = {1.5, 3, 5};
  constexpr double kPerInstruction[] = {0.05, 0.15, 0.3};
  const JitLevel level = level_of(suited, context.settings());
  if (const std::string key = cache_key(pipeline, level, context.settings());
      !key.empty() && find_cached_code(key)) {
    return 0;
  }
  double time = kPerPipeline[static_cast<size_t>(level)] + (has_compiled ? 0 : kToLoad);
  for (const Stage& stage : stages_of(pipeline.steps)) {
    time += static_cast<double>(stage.size) * kPerInstruction[static_cast<size_t>(level)];
  }
  return time;
}

}  // namespace crosswind
