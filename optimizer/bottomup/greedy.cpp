#include "optimizer/bottomup/greedy.h"

#include <algorithm>

#include "core/error.h"

namespace crosswind {

BestPlans search_greedily(SearchSpace& space) {
  struct Candidate {
    double rows = 0;
    JoinChoice choice;
  };
  BestPlans best;
  std::vector<RelationSet> pieces;
  std::vector<Candidate> candidates;
  const auto add_piece = [&](const RelationSet& piece, const JoinChoice& choice) {
    best.emplace(piece, choice);
    for (const RelationSet& other : pieces) {
      space.poll();
      if (const std::optional<JoinStep> step = space.try_pair(other, piece)) {
        candidates.push_back({space.costs.rows(other | piece),
                              space.cheapest(*step, best.at(other).cost + choice.cost)});
      }
    }
    pieces.push_back(piece);
  };

  for (const size_t relation : space.graph.all()) {
    add_piece(RelationSet::of(relation), {});
  }
  while (pieces.size() > 1) {
    ensure(!candidates.empty(), "the greedy search found no legal join");
    const JoinChoice choice = std::ranges::min(candidates, {}, [](const Candidate& one) {
                                return std::pair(one.rows, one.choice.cost);
                              }).choice;
    const RelationSet joined = choice.left | choice.right;
    std::erase_if(pieces, [&](const RelationSet& piece) { return joined.intersects(piece); });
    std::erase_if(candidates, [&](const Candidate& one) {
      return joined.intersects(one.choice.left | one.choice.right);
    });
    add_piece(joined, choice);
  }
  return best;
}

}  // namespace crosswind
