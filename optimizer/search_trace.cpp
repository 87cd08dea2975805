#include "optimizer/search_trace.h"

#include <algorithm>
#include <functional>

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

// A search may come back to a choice, and what it then finds out is more exact.
void SearchTrace::note(const Entry& entry) {
  const auto& [left, right, method, cost] = entry.choice;
  std::vector<Entry>& known = seen_[left | right][left.lowest() < right.lowest() ? left : right];
  if (entry.seen == Seen::Unpriced && !known.empty() && known[0].seen != Seen::Unpriced) {
    return;
  }
  std::erase_if(known, [&](const Entry& one) {
    return one.seen == Seen::Unpriced || one.choice.method == method;
  });
  known.push_back(entry);
}

// The cheapest for each pair of inputs comes before any second one.
std::vector<SearchTrace::Entry> SearchTrace::losers_to(const JoinChoice& winner) {
  const auto cost = [](const Entry& one) { return one.choice.cost; };
  std::vector<std::pair<size_t, Entry>> ranked;
  for (auto& [input, entries] : seen_[winner.left | winner.right]) {
    std::ranges::stable_sort(entries, {}, cost);
    std::vector<JoinChoice> listed{winner};
    for (const Entry& entry : entries) {
      if (cost(entry) < kInfiniteCost &&
          (entry.seen == Seen::Unpriced ||
           std::ranges::none_of(listed, std::bind_front(looks_the_same, entry.choice)))) {
        ranked.emplace_back(listed.size(), entry);
        listed.push_back(entry.choice);
      }
    }
  }
  std::ranges::sort(ranked, {},
                    [&](const auto& one) { return std::pair(one.first, cost(one.second)); });
  std::vector<Entry> losers;
  for (size_t i = 0; i < std::min(ranked.size(), kMostLosers); ++i) {
    losers.push_back(ranked[i].second);
  }
  std::ranges::stable_sort(losers, {}, cost);
  return losers;
}

std::vector<std::string> SearchTrace::names_in(const RelationSet& set) const {
  std::vector<std::string> names;
  for (const size_t relation : set) {
    names.push_back(names_[relation]);
  }
  return names;
}

OptimizerProfile::Option SearchTrace::option_of(const Entry& entry) const {
  const auto& [left, right, method, cost] = entry.choice;
  return {names_in(left),
          names_in(right),
          entry.seen == Seen::Unpriced ? std::nullopt : std::optional(method.algorithm),
          method.build,
          cost,
          entry.seen != Seen::Costed,
          space_.graph.pair(left, right)->kind()};
}

void SearchTrace::add_joins(const Goal& goal, const BestPlans& plans,
                            OptimizerProfile::Search& search) {
  if (goal.set.size() == 1) {
    return;
  }
  JoinChoice winner = plans.at(goal);
  winner.cost = space_.cost_of(goal, plans);
  OptimizerProfile::ChosenJoin join{option_of({winner}), space_.sizes.rows(goal.set)};
  for (const Entry& entry : losers_to(winner)) {
    join.losers.push_back(option_of(entry));
  }
  search.joins.push_back(std::move(join));
  add_joins(winner.input(Side::Left), plans, search);
  add_joins(winner.input(Side::Right), plans, search);
}

OptimizerProfile::Search SearchTrace::finish(const BestPlans& plans, std::string planner,
                                             double forgone, double time_ms) {
  OptimizerProfile::Search search{
      .relations = names_, .planner = std::move(planner), .time_ms = time_ms};
  for (const size_t relation : space_.graph.all()) {
    search.relation_rows.push_back(space_.sizes.rows(RelationSet::of(relation)));
  }
  add_joins(space_.graph.all(), plans, search);
  search.cost = search.joins[0].winner.cost + forgone;
  search.grouped = names_in(space_.sizes.assumed_grouping().set);
  return search;
}

}  // namespace crosswind
