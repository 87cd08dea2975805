#include "exec/steps/rounds.h"

namespace crosswind {

void Rounds::begin(RecursionId id, const Materialized& last_round) {
  last_rounds_[id] = &last_round;
  std::erase_if(execution_.shared_results, [&](const auto& result) {
    return result.second && reads_.of(*execution_.plan.shared[result.first]).contains(id);
  });
}

std::shared_ptr<const JoinBuild>* Rounds::kept_build(const Node& input) {
  return reads_.of(input).empty() ? &builds_[&input] : nullptr;
}

PreparedPipeline Rounds::prepare(const Pipeline& pipeline) {
  // Code that holds the ranges of one round's rows may never be met again.
  constexpr size_t kMostKept = 1024;
  if (prepared_.size() == kMostKept) {
    prepared_.clear();
  }
  PreparedPipeline& prepared = prepared_[code_of(pipeline)];
  if (!prepared) {
    prepared = execution_.executor.prepare(pipeline, execution_.context);
  }
  return prepared;
}

}  // namespace crosswind
