#include "optimizer/cost/search_space.h"

namespace crosswind {

std::optional<JoinStep> SearchSpace::try_pair(const RelationSet& a, const RelationSet& b) {
  std::optional<JoinStep> step = graph.step(a, b);
  counters.pairs += step ? 1 : 0;
  return step;
}

JoinChoice SearchSpace::cheapest(const JoinStep& step, double input_cost) {
  JoinChoice best{step.left, step.right, Side::Right, kInfiniteCost};
  for (const auto [build, cost] : costs.alternatives(step)) {
    if (input_cost + cost < best.cost) {
      best.build = build;
      best.cost = input_cost + cost;
    }
  }
  return best;
}

void SearchSpace::spend() {
  if (budget_ == 0) {
    throw OutOfBudget{};
  }
  --budget_;
  poll();
}

void SearchSpace::poll() {
  if (polls_++ % 1024 == 0) {
    context_.check_cancelled();
  }
}

}  // namespace crosswind
