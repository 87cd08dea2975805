// All that a search for a join order sees, and all that it gives back.
//
// A search decides only in which order to look at pairs of sets. Whether a pair is legal, how it
// can be joined and what that costs is the same for all of them.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <limits>

#include "core/query_context.h"
#include "optimizer/cost/cost_model.h"

namespace crosswind {

inline constexpr double kInfiniteCost = std::numeric_limits<double>::infinity();

// The top join of the best plan for a set. A single relation has no sets and costs nothing.
struct JoinChoice {
  RelationSet left;
  RelationSet right;
  Side build = Side::Right;
  double cost = 0;  // Of the whole plan.
};

// Holds the set of all relations, and every set that its plan is made of. Only a search for a
// left-deep tree may fail to find one.
using BestPlans = boost::unordered_flat_map<RelationSet, JoinChoice>;

struct SearchCounters {
  uint64_t pairs = 0;        // Legal pairs of sets.
  uint64_t rules_fired = 0;  // Cascades only, as is the next.
  uint64_t pruned = 0;       // Alternatives that a bound ruled out.
};

// Thrown by SearchSpace::spend(), to leave a search from any depth.
struct OutOfBudget {};

class SearchSpace {
 public:
  SearchSpace(const JoinGraph& graph, CostModel& costs, uint64_t budget, QueryContext& context)
      : graph(graph), costs(costs), budget_(budget), context_(context) {}

  const JoinGraph& graph;
  CostModel& costs;
  SearchCounters counters;
  // Each join must build a single relation, or have one as its left input if it cannot build that.
  bool left_deep = false;
  uint64_t seed = 0;  // For a search that draws lots.

  // JoinGraph::step(), counted, if the shape of tree allows it.
  std::optional<JoinStep> try_pair(const RelationSet& a, const RelationSet& b);
  // Those of the cost model that the shape of tree allows. There is at least one.
  boost::container::static_vector<Alternative, 2> alternatives(const JoinStep& step);
  // The cheapest way to take the step, given the cost of its two inputs together.
  JoinChoice cheapest(const JoinStep& step, double input_cost);
  // Of the plan for a set, under what the cost model now assumes.
  double cost_of(const RelationSet& set, const BestPlans& plans);

  // To be called for each pair or set looked at, whether or not it leads anywhere.
  void spend();
  // To be called in loops that the budget need not bound.
  void poll();

 private:
  uint64_t budget_;
  uint64_t polls_ = 0;
  QueryContext& context_;
};

// The interface of a planner.
using Search = BestPlans (*)(SearchSpace& space);

}  // namespace crosswind
