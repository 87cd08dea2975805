// A planner: always makes the join that keeps the smallest share of its inputs' cross product.
//
//   load 'libmost_selective.so'; set planner = 'most_selective';
#include <vector>

#include "engine/plugin.h"
#include "optimizer/search.h"

namespace {

using namespace crosswind;

std::optional<JoinPair> most_selective_pair(const std::vector<RelationSet>& trees,
                                            SearchSpace& space) {
  const auto selectivity = [&](const JoinPair& pair) {
    return space.sizes.rows(pair.left | pair.right) /
           (space.sizes.rows(pair.left) * space.sizes.rows(pair.right));
  };
  std::optional<JoinPair> best;
  for (size_t i = 0; i < trees.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      space.spend();  // Keeps to search_budget, and notices a cancellation.
      const std::optional<JoinPair> pair = space.try_pair(trees[i], trees[j]);
      if (pair && (!best || selectivity(*pair) < selectivity(*best))) {
        best = pair;
      }
    }
  }
  return best;
}

BestPlans search(SearchSpace& space) {
  std::vector<RelationSet> trees;
  for (const size_t relation : space.graph.all()) {
    trees.push_back(RelationSet::of(relation));
  }
  BestPlans plans;
  while (const std::optional<JoinPair> pair = most_selective_pair(trees, space)) {
    space.join(pair->left, pair->right, plans);
    std::erase(trees, pair->left);
    std::erase(trees, pair->right);
    trees.push_back(pair->left | pair->right);
  }
  return plans;
}

}  // namespace

CROSSWIND_PLUGIN(registry) {
  registry.add(kPlanner, "most_selective", "the most selective join first", search);
}
