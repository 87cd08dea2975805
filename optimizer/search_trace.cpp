#include "optimizer/search_trace.h"

#include <algorithm>

#include "optimizer/graph/relation_names.h"

namespace crosswind {
namespace {

using Seen = SearchSpace::Seen;

constexpr size_t kMostLosers = 8;

// Properties and the order of the two inputs are left aside, since no reader would tell them apart.
bool looks_the_same(const JoinChoice& a, const JoinChoice& b) {
  const auto built = [](const JoinChoice& one) { return one.input(one.method.build).set; };
  return built(a) == built(b) && a.method.algorithm == b.method.algorithm;
}

}  // namespace

SearchTrace::SearchTrace(SearchSpace& space) : space_(space), names_(relation_names(space.graph)) {
  space.observer = [this](const JoinChoice& choice, Seen seen) { note({choice, seen}); };
}

void SearchTrace::note(const Entry& entry) {
  const JoinChoice& choice = entry.choice;
  if (choice.cost == kInfiniteCost) {
    return;
  }
  std::vector<Entry>& known = cheapest_[choice.left | choice.right];
  // A search may come back to a pair, and what it then finds out is more exact.
  const auto is_rival = [&](const Entry& one) {
    return one.seen == Seen::Unpriced || entry.seen == Seen::Unpriced
               ? one.choice.left == choice.left || one.choice.left == choice.right
               : looks_the_same(one.choice, choice);
  };
  const auto is_better = [&](const Entry& one) {
    return is_rival(one) &&
           (one.seen < entry.seen || (one.seen == entry.seen && one.choice.cost <= choice.cost));
  };
  if (std::ranges::none_of(known, is_better)) {
    std::erase_if(known, is_rival);
    const auto cost = [](const Entry& one) { return one.choice.cost; };
    known.insert(std::ranges::upper_bound(known, choice.cost, {}, cost), entry);
    known.resize(std::min(known.size(), kMostLosers + 1));
  }
}

OptimizerProfile::Option SearchTrace::option_of(const Entry& entry) const {
  const auto names_in = [&](const RelationSet& set) {
    std::vector<std::string> names;
    for (const size_t relation : set) {
      names.push_back(names_[relation]);
    }
    return names;
  };
  const auto& [left, right, method, cost] = entry.choice;
  return {names_in(left),
          names_in(right),
          entry.seen == Seen::Unpriced ? std::nullopt : std::optional(method.algorithm),
          method.build,
          cost,
          entry.seen != Seen::Costed};
}

void SearchTrace::add_joins(const Goal& goal, const BestPlans& plans,
                            OptimizerProfile::Search& search) {
  if (goal.set.size() == 1) {
    return;
  }
  JoinChoice winner = plans.at(goal);
  winner.cost = space_.cost_of(goal, plans);
  OptimizerProfile::ChosenJoin join{option_of({winner}), space_.sizes.rows(goal.set)};
  for (const Entry& entry : cheapest_[goal.set]) {
    if ((entry.seen == Seen::Unpriced || !looks_the_same(entry.choice, winner)) &&
        join.losers.size() < kMostLosers) {
      join.losers.push_back(option_of(entry));
    }
  }
  search.joins.push_back(std::move(join));
  add_joins(winner.input(Side::Left), plans, search);
  add_joins(winner.input(Side::Right), plans, search);
}

OptimizerProfile::Search SearchTrace::finish(const BestPlans& plans, std::string planner,
                                             double saving, double time_ms) {
  OptimizerProfile::Search search{.relations = names_, .planner = std::move(planner), .time_ms = time_ms};
  for (const size_t relation : space_.graph.all()) {
    search.relation_rows.push_back(space_.sizes.rows(RelationSet::of(relation)));
  }
  add_joins(space_.graph.all(), plans, search);
  search.cost = search.joins[0].winner.cost - saving;
  return search;
}

}  // namespace crosswind
