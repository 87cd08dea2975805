#include "optimizer/topdown/cascades.h"

#include <algorithm>
#include <cmath>

#include "optimizer/topdown/rules.h"

namespace crosswind {
namespace {

// Exact once both inputs have their winners.
double least_cost(const PhysicalJoin& join) {
  return join.left->lower_bound + join.right->lower_bound + join.alternative.cost;
}

class Cascades {
 public:
  explicit Cascades(SearchSpace& space)
      : space_(space), memo_(space.costs), rules_{space, memo_, Partitioner(space.graph)} {}

  BestPlans run() {
    const RelationSet all = space_.graph.all();
    optimize_group(memo_.group(all), kInfiniteCost);
    BestPlans best;
    if (memo_.group(all).winner) {
      extract(all, best);
    }
    return best;
  }

 private:
  // Afterwards the group has its winner, or else no plan below the limit.
  void optimize_group(Group& group, double limit) {
    if (group.winner || group.lower_bound >= limit) {
      return;
    }
    if (!group.explored) {
      explore(group);
    }
    // Limits that creep upwards would have the group searched over and over.
    if (group.failures > 0) {
      limit = std::max(limit, std::ldexp(group.lower_bound, group.failures));
    }
    double least = kInfiniteCost;
    for (const PhysicalJoin& join : group.expressions) {
      space_.poll();
      if (optimize_inputs(join, limit)) {
        limit = least_cost(join);
        group.winner = {join.left->relations, join.right->relations, join.alternative.build, limit};
      } else {
        ++space_.counters.pruned;
        least = std::min(least, least_cost(join));
      }
    }
    group.lower_bound = group.winner ? group.winner->cost : std::max(limit, least);
    group.failures += group.winner ? 0 : 1;
  }

  // The most promising expressions come first, since a good plan found early prunes the most.
  void explore(Group& group) {
    apply_rules(group, rules_);
    std::ranges::sort(group.expressions, {}, least_cost);
    group.explored = true;
  }

  // Whether the expression has a plan below the limit.
  bool optimize_inputs(const PhysicalJoin& join, double limit) {
    for (const auto& [input, other] : {std::pair(join.left, join.right), {join.right, join.left}}) {
      if (least_cost(join) >= limit) {
        return false;
      }
      optimize_group(*input, limit - join.alternative.cost - other->lower_bound);
      if (!input->winner) {
        return false;
      }
    }
    return least_cost(join) < limit;
  }

  void extract(const RelationSet& set, BestPlans& best) {
    const JoinChoice& winner = *memo_.group(set).winner;
    best.emplace(set, winner);
    if (set.size() > 1) {
      extract(winner.left, best);
      extract(winner.right, best);
    }
  }

  SearchSpace& space_;
  Memo memo_;
  RuleContext rules_;
};

}  // namespace

BestPlans search_top_down(SearchSpace& space) { return Cascades(space).run(); }

}  // namespace crosswind
