#include "optimizer/bottomup/plan_table.h"

namespace crosswind {

void PlanTable::consider(const RelationSet& a, const RelationSet& b, double input_cost) {
  space_.spend();
  const std::optional<JoinPair> pair = space_.try_pair(a, b);
  if (!pair) {
    return;
  }
  const RelationSet set = a | b;
  if (space_.prunes) {
    const double least = input_cost + (input_cost > limit_ ? 0 : space_.least_cost(*pair));
    if (least > limit_) {
      keep_if_best(set, {.cost = least});
    }
    if (least > limit_ || !can_improve(set, least)) {
      ++space_.counters.pruned;
      space_.observe({pair->left, pair->right, {}, least}, SearchSpace::Seen::Unpriced);
      return;
    }
  }
  JoinChoice cheapest{.cost = kInfiniteCost};
  for (const Alternative& alternative : space_.alternatives(*pair)) {
    const JoinChoice choice = over_best_inputs(*pair, alternative, input_cost, best_);
    space_.observe(choice);
    if (choice.method.gives != kNoProperty && choice.cost < kInfiniteCost) {
      keep_if_best({set, choice.method.gives}, choice);
    }
    if (choice.cost < cheapest.cost) {
      cheapest = choice;
    }
  }
  keep_if_best(set, cheapest);
}

bool PlanTable::can_improve(const RelationSet& set, double least_cost) {
  bool can = least_cost < cost_in(best_, set);
  if (!can) {
    for_each_property(space_.offered(set), [&](Property property) {
      can = can || least_cost < cost_in(best_, {set, property});
    });
  }
  return can;
}

void PlanTable::keep_if_best(const Goal& goal, const JoinChoice& choice) {
  const auto [best, is_first] = best_.emplace(goal, choice);
  space_.counters.groups += is_first && goal.property == kNoProperty ? 1 : 0;
  if (choice.cost < best->second.cost) {
    best->second = choice;
  }
}

BestPlans PlanTable::take() && {
  space_.counters.groups += space_.graph.relations.size();
  space_.counters.bytes += bytes_of(best_);
  return std::move(best_);
}

}  // namespace crosswind
