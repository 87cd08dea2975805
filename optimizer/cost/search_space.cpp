#include "optimizer/cost/search_space.h"

#include <algorithm>

namespace crosswind {

std::optional<JoinStep> SearchSpace::try_pair(const RelationSet& a, const RelationSet& b) {
  if ((left_deep && a.size() > 1 && b.size() > 1) || costs.splits_grouping(a, b)) {
    return std::nullopt;
  }
  std::optional<JoinStep> step = graph.step(a, b);
  counters.pairs += step ? 1 : 0;
  return step;
}

boost::container::static_vector<Alternative, 2> SearchSpace::alternatives(const JoinStep& step) {
  auto allowed = costs.alternatives(step);
  if (left_deep && allowed.size() > 1 && step.left.size() != step.right.size()) {
    const Side single = step.left.size() == 1 ? Side::Left : Side::Right;
    return {*std::ranges::find(allowed, single, &Alternative::build)};
  }
  return allowed;
}

JoinChoice SearchSpace::cheapest(const JoinStep& step, double input_cost) {
  JoinChoice best{step.left, step.right, Side::Right, kInfiniteCost};
  for (const auto [build, cost] : alternatives(step)) {
    if (input_cost + cost < best.cost) {
      best.build = build;
      best.cost = input_cost + cost;
    }
  }
  return best;
}

double SearchSpace::cost_of(const RelationSet& set, const BestPlans& plans) {
  if (set.size() == 1) {
    return 0;
  }
  const JoinChoice& choice = plans.at(set);
  const auto all = costs.alternatives(graph.step(choice.left, choice.right).value());
  return std::ranges::find(all, choice.build, &Alternative::build)->cost +
         cost_of(choice.left, plans) + cost_of(choice.right, plans);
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
