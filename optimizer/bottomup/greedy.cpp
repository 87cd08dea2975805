#include "optimizer/bottomup/greedy.h"

#include <algorithm>
#include <random>

namespace crosswind {
namespace {

using Rank = std::pair<double, double>;  // The least is joined first.
using Judge = std::function<Rank(const JoinPair&)>;
using Chooser = std::function<JoinChoice(const JoinPair&, const BestPlans&)>;

struct Candidate {
  Rank rank;
  JoinPair pair;
  size_t earlier = 0;  // Among the pieces.
  size_t later = 0;
};

BestPlans join_by_rank(SearchSpace& space, const Judge& judge, const Chooser& choose) {
  BestPlans best;
  std::vector<RelationSet> pieces;    // Empty once it is a part of a later one.
  std::vector<Candidate> candidates;  // A heap.
  const auto comes_after = [](const Candidate& a, const Candidate& b) {
    return std::tie(a.rank, a.later, a.earlier) > std::tie(b.rank, b.later, b.earlier);
  };
  const auto add_piece = [&](const RelationSet& piece) {
    for (size_t other = 0; other < pieces.size(); ++other) {
      space.poll();
      if (const auto pair =
              pieces[other].empty() ? std::nullopt : space.try_pair(pieces[other], piece)) {
        candidates.push_back({judge(*pair), *pair, other, pieces.size()});
        std::ranges::push_heap(candidates, comes_after);
      }
    }
    pieces.push_back(piece);
    ++space.counters.groups;
  };

  for (const size_t relation : space.graph.all()) {
    add_piece(RelationSet::of(relation));
  }
  while (!candidates.empty()) {
    std::ranges::pop_heap(candidates, comes_after);
    const auto [rank, pair, earlier, later] = candidates.back();
    candidates.pop_back();
    if (pieces[earlier].empty() || pieces[later].empty()) {
      continue;
    }
    const JoinChoice choice = choose(pair, best);
    best.emplace(pair.left | pair.right, choice);
    best.emplace(Goal(pair.left | pair.right, choice.method.gives), choice);
    pieces[earlier] = pieces[later] = {};
    // A left-deep tree has only one piece that grows.
    if (space.left_deep) {
      candidates.clear();
    }
    add_piece(pair.left | pair.right);
  }
  space.counters.bytes += bytes_of(best) + candidates.capacity() * sizeof(Candidate);
  return best;
}

double last_of(const RelationSet& set) {
  size_t last = 0;
  for (const size_t relation : set) {
    last = relation;
  }
  return static_cast<double>(last);
}

Chooser cheapest_in(SearchSpace& space) { return std::bind_front(&SearchSpace::cheapest, &space); }

}  // namespace

BestPlans search_greedily(SearchSpace& space) {
  const auto rank = [&](const JoinPair& pair) {
    return Rank(space.sizes.rows(pair.left | pair.right),
                space.sizes.input(pair.left).rows + space.sizes.input(pair.right).rows);
  };
  return join_by_rank(space, rank, cheapest_in(space));
}

BestPlans search_as_written(SearchSpace& space) {
  const auto rank = [](const JoinPair& pair) {
    const RelationSet joined = pair.left | pair.right;
    return Rank(joined.lowest(), last_of(joined));
  };
  return join_by_rank(space, rank, [&](const JoinPair& pair, const BestPlans& best) {
    const Side later = pair.left.lowest() < pair.right.lowest() ? Side::Right : Side::Left;
    const Alternative first =
        std::ranges::min(space.alternatives(pair), {}, [&](const Alternative& one) {
          return std::tuple(!one.method.takes_any_inputs(), one.method.algorithm,
                            one.method.build != later, one.method.gives);
        });
    return over_best_inputs(pair, first, cost_in(best, pair.left) + cost_in(best, pair.right),
                            best);
  });
}

BestPlans search_at_random(SearchSpace& space) {
  std::mt19937_64 random(space.seed);
  return join_by_rank(
      space, [&](const JoinPair&) { return Rank(random() >> 11, 0); }, cheapest_in(space));
}

}  // namespace crosswind
