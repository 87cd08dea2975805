#include "optimizer/bottomup/dphyp.h"

#include "optimizer/bottomup/greedy.h"
#include "optimizer/bottomup/plan_table.h"

namespace crosswind {
namespace {

class Dphyp {
 public:
  Dphyp(SearchSpace& space, double limit)
      : space_(space), graph_(space.graph), table_(space, limit) {}

  BestPlans run() && {
    for (size_t relation = graph_.relations.size(); relation-- > 0;) {
      const RelationSet start = RelationSet::of(relation);
      find_partners(start, 0);
      grow(start, graph_.adjacent(relation), RelationSet::first(relation + 1),
           [&](const RelationSet& set, double cost) { find_partners(set, cost); });
    }
    return std::move(table_).take();
  }

 private:
  // A hyperedge is stood for by the lowest relation on its far side; growing finds the others.
  RelationSet neighbours(const RelationSet& set, RelationSet adjacent,
                         const RelationSet& excluded) const {
    const RelationSet barred = set | excluded;
    for (const auto& [near, far] : graph_.hyperedges()) {
      if (set.contains_all(near) && !far.intersects(barred)) {
        adjacent |= RelationSet::of(far.lowest());
      }
    }
    return adjacent - barred;
  }

  // Visits every proper superset that has a plan and avoids `excluded`, with the cost of that plan.
  // `adjacent` has the set's neighbours along simple edges, at least those that are not excluded.
  template <class Visit>
  void grow(const RelationSet& set, const RelationSet& adjacent, const RelationSet& excluded,
            const Visit& visit) {
    const RelationSet next = neighbours(set, adjacent, excluded);
    const RelationSet first = RelationSet().next_subset_of(next);
    for (RelationSet added = first; !added.empty(); added = added.next_subset_of(next)) {
      if (const double cost = table_.cost_of(set | added); cost < kInfiniteCost) {
        visit(set | added, cost);
      } else {
        space_.spend();
      }
    }
    const RelationSet barred = excluded | next;
    if ((set | barred) == all_) {
      return;
    }
    for (RelationSet added = first; !added.empty(); added = added.next_subset_of(next)) {
      grow(set | added, graph_.adjacent(added), barred, visit);
    }
  }

  void find_partners(const RelationSet& set, double cost) {
    const auto join_with = [&](const RelationSet& partner, double partner_cost) {
      table_.consider(set, partner, cost + partner_cost);
    };
    const RelationSet excluded = set | RelationSet::first(set.lowest());
    const RelationSet starts = neighbours(set, graph_.adjacent(set), excluded);
    for (const size_t start : starts) {
      join_with(RelationSet::of(start), 0);
      // A partner with a lower neighbour in it is grown from that one.
      grow(RelationSet::of(start), graph_.adjacent(start),
           excluded | (starts & RelationSet::first(start)), join_with);
    }
  }

  SearchSpace& space_;
  const JoinGraph& graph_;
  const RelationSet all_ = graph_.all();
  PlanTable table_;
};

// Each connected set of k relations can be cut in k - 1 ways or more.
bool count_sets(SearchSpace& space, const RelationSet& set, const RelationSet& added,
                const RelationSet& excluded, int64_t& pairs_left) {
  pairs_left -= static_cast<int64_t>(set.size()) - 1;
  space.poll();
  const RelationSet next = space.graph.adjacent(added) - set - excluded;
  for (RelationSet more = RelationSet().next_subset_of(next); !more.empty() && pairs_left >= 0;
       more = more.next_subset_of(next)) {
    count_sets(space, set | more, more, excluded | next, pairs_left);
  }
  return pairs_left >= 0;
}

}  // namespace

// No part of the best plan costs more than all of the greedy one.
BestPlans search_bottom_up(SearchSpace& space) {
  constexpr size_t kLeastRelations = 7;  // Fewer are searched as quickly.
  constexpr double kRounding = 1 + 1e-9;
  const RelationSet all = space.graph.all();
  BestPlans greedy;
  if (space.prunes && !space.observer && all.size() >= kLeastRelations) {
    const SearchCounters counters = space.counters;
    greedy = search_greedily(space);
    space.counters = counters;
  }
  const double limit = (cost_in(greedy, all) + space.saving_above) * kRounding;
  BestPlans best = Dphyp(space, limit).run();
  // Only a plug-in's bounds that are too high can rule out the greedy plan too.
  return std::move(cost_in(best, all) <= limit ? best : greedy);
}

bool surely_has_more_pairs(SearchSpace& space, uint64_t pairs) {
  auto left = static_cast<int64_t>(std::min<uint64_t>(pairs, INT64_MAX));
  for (const size_t relation : space.graph.all()) {
    const RelationSet start = RelationSet::of(relation);
    if (!count_sets(space, start, start, RelationSet::first(relation + 1), left)) {
      return true;
    }
  }
  return false;
}

}  // namespace crosswind
