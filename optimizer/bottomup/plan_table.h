// The table of dynamic programming. For each set it keeps the cheapest plan, and the cheapest with
// each property that a later join could use.
#pragma once

#include "optimizer/cost/search_space.h"

namespace crosswind {

class PlanTable {
 public:
  // A set whose plans all cost over `limit` gets only a cost that is as high, and no method.
  explicit PlanTable(SearchSpace& space, double limit = kInfiniteCost)
      : space_(space), limit_(limit) {}

  // Of its cheapest plan so far; infinite if there is none.
  double cost_of(const RelationSet& set) const { return cost_in(best_, set); }
  // Tries every way to join two sets whose plans are final, and together cost `input_cost`.
  void consider(const RelationSet& a, const RelationSet& b, double input_cost);

  BestPlans take() &&;

 private:
  bool can_improve(const RelationSet& set, double least_cost);
  void keep_if_best(const Goal& goal, const JoinChoice& choice);

  SearchSpace& space_;
  double limit_;
  BestPlans best_;
};

}  // namespace crosswind
