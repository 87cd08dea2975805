#include "exec/execute.h"

#include <algorithm>

#include "core/error.h"
#include "exec/jit/jit_executor.h"
#include "exec/pull/pull_executor.h"
#include "exec/push/push_executor.h"
#include "exec/steps/lowering.h"
#include "exec/steps/sideways.h"
#include "plan/pruning.h"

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

// Estimates are of these rows. A filter may have spared the query an error, which then leaves them
// unknown.
void count_rows_before_filters(const Execution& real) {
  ExecutionProfile unfiltered;
  Sideways none(real.threads(), unfiltered);
  Execution execution{real.plan, real.context, real.executor, unfiltered, none, false};
  const bool was_filtered = !real.profile.join_filters.empty() ||
                            std::ranges::any_of(real.profile.operators, [](const auto& entry) {
                              return entry.second.counters.contains("skipped_by_top_k");
                            });
  try {
    if (was_filtered) {
      collect_result(execution);
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Data) {
      throw;
    }
    return;
  }
  for (const auto& [node, counted] : (was_filtered ? unfiltered : real.profile).operators) {
    real.profile_of(*node).rows_before_filters = counted.rows;
  }
}

}  // namespace

std::vector<Chunk> execute(const Plan& plan, QueryContext& context, ExecutionProfile& profile) {
  return execute(plan, executors()[context.settings().number(kExecutor)], context, profile);
}

std::vector<Chunk> execute(const Plan& plan, const Executor& executor, QueryContext& context,
                           ExecutionProfile& profile) {
  const Stopwatch clock;
  Sideways sideways(context.threads(), profile);
  Execution execution{plan, context, executor, profile, sideways};
  for (const TransferPass& pass : plan.transfer) {
    run_transfer_pass(execution, pass);
  }
  std::vector<Chunk> result = collect_result(execution);
  sideways.report();
  profile.run_ms = clock.milliseconds() - profile.compile_ms;
  if (context.settings().text(kProfile) == "thorough") {
    count_rows_before_filters(execution);
  }
  return result;
}

std::vector<const Setting*> execution_settings() {
  return {&kExecutor,        &kBatchSize,       &kMorselSize, &kPruning,
          &kDisabledPruning, &kDisabledFilters, &kProfile};
}

}  // namespace crosswind
