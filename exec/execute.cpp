#include "exec/execute.h"

#include "exec/jit/jit_executor.h"
#include "exec/pull/pull_executor.h"
#include "exec/push/push_executor.h"
#include "exec/steps/lowering.h"

namespace crosswind {

const std::vector<Executor>& executors() {
  static const std::vector<Executor> kTable = {
      {"push", prepare_push},
      {"pull", prepare_pull},
      {"jit", prepare_jit},
  };
  return kTable;
}

namespace {

std::vector<std::string> executor_names() {
  std::vector<std::string> names;
  for (const Executor& executor : executors()) {
    names.push_back(executor.name);
  }
  return names;
}

const Setting kExecutor = Setting::choice(
    "executor", executor_names(),
    "How pipelines run: push drives batches up from the source, pull asks for them through "
    "iterators, and jit compiles each pipeline to fused loops.");

}  // namespace

std::vector<Chunk> execute(const Plan& plan, QueryContext& context, ExecutionProfile& profile) {
  return execute(plan, executors()[context.settings().number(kExecutor)], context, profile);
}

std::vector<Chunk> execute(const Plan& plan, const Executor& executor, QueryContext& context,
                           ExecutionProfile& profile) {
  const Stopwatch clock;
  Execution execution{plan, context, executor, profile};
  std::vector<Chunk> result = collect_result(execution);
  profile.run_ms = clock.milliseconds() - profile.compile_ms;
  return result;
}

std::vector<const Setting*> execution_settings() {
  return {&kExecutor, &kBatchSize, &kMorselSize, &kPruning};
}

}  // namespace crosswind
