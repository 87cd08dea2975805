#include "optimizer/bottomup/linearized.h"

#include "optimizer/bottomup/greedy.h"
#include "optimizer/bottomup/ikkbz.h"
#include "optimizer/bottomup/plan_table.h"

namespace crosswind {
namespace {

BestPlans join_ranges(SearchSpace& space, const std::vector<size_t>& order) {
  const size_t count = order.size();
  std::vector<RelationSet> before(count + 1);
  for (size_t i = 0; i < count; ++i) {
    before[i + 1] = before[i] | RelationSet::of(order[i]);
  }
  // costs[first][end] is that of the range's best plan.
  std::vector costs(count, std::vector<double>(count + 1));
  PlanTable table(space);
  for (size_t length = 2; length <= count; ++length) {
    for (size_t first = 0, end = length; end <= count; ++first, ++end) {
      for (size_t cut = first + 1; cut < end; ++cut) {
        if (const double inputs = costs[first][cut] + costs[cut][end]; inputs < kInfiniteCost) {
          table.consider(before[cut] - before[first], before[end] - before[cut], inputs);
        }
      }
      costs[first][end] = table.cost_of(before[end] - before[first]);
    }
  }
  return std::move(table).take();
}

}  // namespace

BestPlans search_linearized(SearchSpace& space) {
  BestPlans ranges = join_ranges(space, ikkbz_order(space.graph, space.sizes.estimates));
  BestPlans greedy = search_greedily(space);
  const RelationSet all = space.graph.all();
  return std::move(cost_in(ranges, all) <= cost_in(greedy, all) ? ranges : greedy);
}

double linearized_effort(const JoinGraph& graph) {
  const auto count = static_cast<double>(graph.relations.size());
  const auto conjuncts = static_cast<double>(graph.classes.size() + graph.conditions.size());
  return (count * count * count - count) / 6 * std::max(conjuncts / count, 1.0);
}

}  // namespace crosswind
