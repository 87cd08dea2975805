#include "optimizer/topdown/cascades.h"

#include <algorithm>
#include <cmath>
#include <queue>

#include "optimizer/topdown/memo.h"
#include "optimizer/topdown/rules.h"

namespace crosswind {
namespace {

using Seen = SearchSpace::Seen;

double least_cost(const LogicalExpression& join) {
  return join.left->any.lower_bound + join.right->any.lower_bound + join.least_cost;
}

// Exact once both inputs have their winners.
double least_cost(const PhysicalExpression& join) {
  return join.left->lower_bound + join.right->lower_bound + join.alternative.cost;
}

JoinChoice choice_of(const PhysicalExpression& join) {
  return {join.left->group.relations, join.right->group.relations, join.alternative.method,
          least_cost(join)};
}

// An expression of a group that is yet to be implemented, or to have its inputs optimized.
struct Task {
  auto operator<=>(const Task&) const = default;

  double promise = 0;  // A lower bound.
  bool is_logical = false;
  uint32_t expression = 0;
};

// The most promising comes first, since a good plan found early prunes the most.
using Agenda = std::priority_queue<Task, std::vector<Task>, std::greater<>>;

class Cascades {
 public:
  explicit Cascades(SearchSpace& space) : space_(space), memo_(space), rules_(space) {}
  Cascades(const Cascades&) = delete;
  ~Cascades() { space_.counters.bytes += memo_.bytes(); }

  BestPlans run() {
    Group& all = memo_.group(space_.graph.all());
    BestPlans best;
    const auto seek = [&](Property property, double limit) {
      optimize_group(all.requiring(property), limit);
      if (all.requiring(property).winner) {
        extract({all.relations, property}, best);
      }
    };
    seek(kNoProperty, kInfiniteCost);
    for_each_property(space_.offered(all.relations), [&](Property property) {
      seek(property, all.any.lower_bound + space_.saving_above);
    });
    return best;
  }

 private:
  // Afterwards the requirement has its winner, or else no plan below the limit.
  void optimize_group(Requirement& required, double limit) {
    auto& [group, property, winner, lower_bound, failures] = required;
    limit = space_.prunes ? limit : kInfiniteCost;
    if (winner || lower_bound >= limit) {
      return;
    }
    // Limits that creep upwards would have the group searched over and over.
    if (failures > 0) {
      limit = std::max(limit, std::ldexp(lower_bound, failures));
    }
    double least = kInfiniteCost;
    Agenda agenda = agenda_of(required);
    while (!agenda.empty() && (!space_.prunes || agenda.top().promise < limit)) {
      space_.poll();
      const Task task = agenda.top();
      agenda.pop();
      if (task.is_logical) {
        implement(group.logical[task.expression], required, agenda);
        continue;
      }
      const PhysicalExpression& join = group.physical[task.expression];
      const bool is_costed = optimize_inputs(join, space_.prunes ? limit : kInfiniteCost);
      space_.observe(choice_of(join), is_costed ? Seen::Costed : Seen::Bounded);
      if (is_costed && least_cost(join) < limit) {
        winner = choice_of(join);
        limit = winner->cost;
      } else {
        space_.counters.pruned += !is_costed && space_.prunes ? 1 : 0;
        least = std::min(least, least_cost(join));
      }
    }
    least = std::min(least, prune(agenda, group));
    lower_bound = winner ? winner->cost : std::max(limit, least);
    failures += winner ? 0 : 1;
  }

  Agenda agenda_of(Requirement& required) {
    Group& group = required.group;
    if (!std::exchange(group.explored, true)) {
      for (const JoinPair& pair : rules_.explore(group.relations)) {
        group.logical.push_back({&memo_.group(pair.left), &memo_.group(pair.right), pair.non_inner,
                                 space_.least_cost(pair)});
      }
    }
    std::vector<Task> tasks;
    for (uint32_t i = 0; i < group.logical.size(); ++i) {
      if (!group.logical[i].implemented) {
        tasks.push_back({least_cost(group.logical[i]), true, i});
      }
    }
    Agenda agenda({}, std::move(tasks));
    schedule(required, 0, agenda);
    return agenda;
  }

  // The group's physical expressions from that one on, as far as they give the property.
  static void schedule(const Requirement& required, size_t first, Agenda& agenda) {
    const std::vector<PhysicalExpression>& physical = required.group.physical;
    for (uint32_t i = first; i < physical.size(); ++i) {
      if (required.property == kNoProperty ||
          required.property == physical[i].alternative.method.gives) {
        agenda.push({least_cost(physical[i]), false, i});
      }
    }
  }

  // Of alternatives that need and give the same, only the cheapest can win.
  void implement(LogicalExpression& join, const Requirement& required, Agenda& agenda) {
    join.implemented = true;
    std::vector<PhysicalExpression>& physical = required.group.physical;
    const size_t first = physical.size();
    for (const Alternative& alternative :
         rules_.implement({join.left->relations, join.right->relations, join.non_inner})) {
      const Method& method = alternative.method;
      const PhysicalExpression made{&join.left->requiring(method.left),
                                    &join.right->requiring(method.right), alternative};
      const auto rival =
          std::find_if(physical.begin() + first, physical.end(), [&](const auto& one) {
            return one.left == made.left && one.right == made.right &&
                   one.alternative.method.gives == method.gives;
          });
      if (rival == physical.end() || space_.observer) {
        physical.push_back(made);
      } else if (alternative.cost < rival->alternative.cost) {
        *rival = made;
      }
    }
    schedule(required, first, agenda);
  }

  // Whether both inputs have winners, which they may lack if the expression cannot beat the limit.
  bool optimize_inputs(const PhysicalExpression& join, double limit) {
    for (const auto& [input, other] : {std::pair(join.left, join.right), {join.right, join.left}}) {
      if (least_cost(join) < limit) {
        optimize_group(*input, limit - join.alternative.cost - other->lower_bound);
      }
      if (!input->winner) {
        return false;
      }
    }
    return true;
  }

  // Rules out what is left, and gives the least that any of it might have cost.
  double prune(Agenda& agenda, const Group& group) {
    const double least = agenda.empty() ? kInfiniteCost : agenda.top().promise;
    space_.counters.pruned += agenda.size();
    for (; space_.observer && !agenda.empty(); agenda.pop()) {
      if (const Task& task = agenda.top(); task.is_logical) {
        const LogicalExpression& join = group.logical[task.expression];
        space_.observe({join.left->relations, join.right->relations, {}, least_cost(join)},
                       Seen::Unpriced);
      } else {
        const PhysicalExpression& join = group.physical[task.expression];
        space_.observe(choice_of(join),
                       join.left->winner && join.right->winner ? Seen::Costed : Seen::Bounded);
      }
    }
    return least;
  }

  void extract(const Goal& goal, BestPlans& best) {
    const JoinChoice& winner = *memo_.group(goal.set).requiring(goal.property).winner;
    best.emplace(goal, winner);
    if (goal.set.size() > 1) {
      extract(winner.input(Side::Left), best);
      extract(winner.input(Side::Right), best);
    }
  }

  SearchSpace& space_;
  Memo memo_;
  Rules rules_;
};

}  // namespace

BestPlans search_top_down(SearchSpace& space) { return Cascades(space).run(); }

}  // namespace crosswind
