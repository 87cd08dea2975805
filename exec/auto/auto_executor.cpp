#include "exec/auto/auto_executor.h"

#include <array>
#include <atomic>

#include "exec/jit/jit_executor.h"
#include "exec/push/push_executor.h"

namespace crosswind {
namespace {

// Compiled code is hoped to save this share of the steps' time. It does nothing about cache misses,
// so it saves no more than some milliseconds for each primitive and row.
constexpr double kHopedShare = 0.2;
constexpr double kMostSavedPerPrimitive = 0.06e-6;
// The full optimization is hoped to save this much more.
constexpr double kHopedOfFull = 0.05;
// For fewer milliseconds than this, not even code in the cache is worth looking for.
constexpr double kLeastSaving = 0.2;
// A branch runs single batches, so both the trial and the pauses between decisions go by the clock.
constexpr size_t kLeastTrialTurns = 3;
constexpr uint64_t kLeastTrialTicks = 3'000'000;  // About a millisecond.
constexpr uint64_t kTicksBetweenDecisions = 300'000;

// What the threads of one pipeline share.
struct Compilation {
  std::atomic<bool> is_claimed = false;
  std::atomic<bool> is_ready = false;
  PreparedPipeline code;
};

class Runner {
 public:
  Runner(PipelineThread& thread, MorselRunner vectorized, std::shared_ptr<Compilation> shared,
         QueryContext& context)
      : thread_(thread), context_(context), shared_(std::move(shared)) {
    kinds_[kVectorized].run = std::move(vectorized);
  }

  void operator()() {
    if (!kinds_[kCompiled].run && shared_->is_ready) {
      kinds_[kCompiled].run = shared_->code(thread_);
    }
    if (kinds_[kCompiled].run) {
      run_the_faster();
      return;
    }
    kinds_[kVectorized].run();
    thread_.ran_as |= PipelineThread::kVectorized;
    if (const uint64_t now = __builtin_readcyclecounter();
        now >= next_decision_ && !shared_->is_claimed) {
      next_decision_ = now + kTicksBetweenDecisions;
      compile_if_it_pays();
    }
  }

 private:
  enum : size_t { kVectorized, kCompiled };

  struct Kind {
    double ticks_per_row() const {
      return static_cast<double>(ticks) / static_cast<double>(rows + 1);
    }

    bool is_tried() const { return turns >= kLeastTrialTurns && ticks >= kLeastTrialTicks; }

    MorselRunner run;
    size_t turns = 0;  // In the trial, as are the next two.
    uint64_t rows = 0;
    uint64_t ticks = 0;
  };

  void run_the_faster() {
    auto& [vectorized, compiled] = kinds_;
    const bool is_trial = !vectorized.is_tried() || !compiled.is_tried();
    const bool is_compiled = is_trial ? compiled.turns <= vectorized.turns
                                      : compiled.ticks_per_row() < vectorized.ticks_per_row();
    Kind& kind = is_compiled ? compiled : vectorized;
    thread_.ran_as |= is_compiled ? PipelineThread::kCompiled : PipelineThread::kVectorized;
    if (!is_trial) {
      kind.run();
      return;
    }
    const PipelineThread::Meter before{thread_.meters()[0].rows, ticks_in_steps()};
    kind.run();
    ++kind.turns;
    kind.rows += thread_.meters()[0].rows - before.rows;
    kind.ticks += ticks_in_steps() - before.ticks;
  }

  // Sources, batch steps and sinks are the same code either way.
  uint64_t ticks_in_steps() const {
    const std::vector<Step>& steps = thread_.pipeline().steps;
    uint64_t ticks = 0;
    for (size_t step = 0; step < steps.size(); ++step) {
      ticks += steps[step].as<BatchStep>() != nullptr ? 0 : thread_.meters()[step + 1].ticks;
    }
    return ticks;
  }

  // One for each row that each has seen.
  double primitives_run() const {
    const std::vector<Step>& steps = thread_.pipeline().steps;
    uint64_t rows = thread_.meters()[0].rows;
    uint64_t count = 0;
    for (size_t step = 0; step < steps.size(); ++step) {
      if (const auto* map = steps[step].as<MapStep>()) {
        count += rows * map->instructions.size();
      } else if (steps[step].as<BatchStep>() == nullptr) {
        rows = thread_.meters()[step + 1].rows;
      }
    }
    return static_cast<double>(count);
  }

  // The milliseconds that compiled code may save in what is left, on all threads together.
  double hoped_saving() const {
    const auto ticks = static_cast<double>(__builtin_readcyclecounter() - first_tick_ + 1);
    const double spent = clock_.milliseconds() * static_cast<double>(ticks_in_steps()) / ticks;
    const double begun = thread_.progress->share_begun();
    return std::min(spent * kHopedShare, primitives_run() * kMostSavedPerPrimitive) *
           static_cast<double>(context_.threads()) * (1 - begun) / begun;
  }

  void compile_if_it_pays() {
    const double saving = hoped_saving();
    const double needed = static_cast<double>(context_.settings().number(kJitReturn)) / 100;
    if (saving < kLeastSaving * needed) {
      return;
    }
    if (!prices_) {
      prices_ = {compile_milliseconds(thread_.pipeline(), JitLevel::Quick, context_),
                 compile_milliseconds(thread_.pipeline(), JitLevel::Full, context_)};
    }
    const auto [quick, full] = *prices_;
    const bool full_pays = saving * kHopedOfFull > needed * (full - quick);
    if (saving < needed * (full_pays ? full : quick) || shared_->is_claimed.exchange(true)) {
      return;
    }
    const Stopwatch clock;
    shared_->code = prepare_compiled(thread_.pipeline(),
                                     full_pays ? JitLevel::Full : JitLevel::Quick, context_);
    thread_.compile_ms += clock.milliseconds();
    shared_->is_ready = true;
  }

  PipelineThread& thread_;
  QueryContext& context_;
  std::shared_ptr<Compilation> shared_;
  std::array<Kind, 2> kinds_;
  uint64_t next_decision_ = 0;
  std::optional<std::pair<double, double>> prices_;  // Of the quick level, and of the full one.
  Stopwatch clock_;
  uint64_t first_tick_ = __builtin_readcyclecounter();
};

}  // namespace

const Setting kJitReturn = Setting::integer(
    "jit_return", 150, 0, 1'000'000,
    "The auto executor compiles a pipeline once the time that this is hoped to save is so many "
    "percent of the time that it takes. With 0 it compiles each after its first morsel.");

PreparedPipeline prepare_auto(const Pipeline& pipeline, QueryContext& context) {
  return [vectorized = prepare_push(pipeline, context), shared = std::make_shared<Compilation>(),
          &context](PipelineThread& thread) -> MorselRunner {
    return Runner(thread, vectorized(thread), shared, context);
  };
}

}  // namespace crosswind
