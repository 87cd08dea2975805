// All that a search for a join order sees, and all that it gives back.
//
// A search decides only in which order to look at pairs of sets. Whether a pair is legal, how it
// can be joined and what that costs is the same for all of them.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <span>

#include "core/query_context.h"
#include "optimizer/cost/directives.h"
#include "optimizer/cost/distributions.h"
#include "optimizer/cost/orders.h"

namespace crosswind {

// What a plan is sought for: a set of relations, and a property that its rows must have.
struct Goal {
  // NOLINTNEXTLINE(google-explicit-constructor): a set is the goal that requires nothing.
  Goal(const RelationSet& set, Property property = kNoProperty) : set(set), property(property) {}

  bool operator==(const Goal&) const = default;
  friend size_t hash_value(const Goal& goal) { return hash_value(goal.set) + goal.property; }

  RelationSet set;
  Property property;
};

// The top join of the best plan for a goal. A single relation has no sets and costs nothing, and is
// asked only for properties that it has.
struct JoinChoice {
  Goal input(Side side) const {
    return side == Side::Left ? Goal(left, method.left) : Goal(right, method.right);
  }

  RelationSet left;
  RelationSet right;
  Method method;
  double cost = 0;  // Of the whole plan.
};

// Holds the set of all relations, and every goal that its plan is made of, unless hints, the shape
// of tree or missing rules leave no plan.
using BestPlans = boost::unordered_flat_map<Goal, JoinChoice>;

size_t bytes_of(const auto& table) { return table.bucket_count() * sizeof(*table.begin()); }

// Infinite if it has no plan.
double cost_in(const BestPlans& plans, const Goal& goal);

// The alternative over the best plans for its inputs, at an infinite cost if one has none.
// `input_cost` is that of both where nothing is required of them.
JoinChoice over_best_inputs(const JoinPair& pair, const Alternative& alternative, double input_cost,
                            const BestPlans& plans);

struct SearchCounters {
  uint64_t pairs = 0;        // Legal pairs of sets.
  uint64_t priced = 0;       // Those that the cost model was asked about.
  uint64_t groups = 0;       // Sets that were given a place in a table or memo.
  uint64_t rules_fired = 0;  // Cascades only.
  uint64_t pruned = 0;       // Pairs and alternatives that a bound ruled out.
  uint64_t bytes = 0;        // Of the table or memo.
};

// Thrown by SearchSpace::spend(), to leave a search from any depth.
struct OutOfBudget : Unwinding {};

class SearchSpace {
 public:
  // A choice that a search has looked at. If it ruled that out early, the cost is a lower bound;
  // if it never priced it, the method means nothing.
  enum class Seen : uint8_t { Costed, Bounded, Unpriced };
  using Observer = std::function<void(const JoinChoice&, Seen)>;

  SearchSpace(JoinSizes& sizes, const CostModel& model, QueryContext& context);

  const JoinGraph& graph;
  JoinSizes& sizes;
  const CostModel& model;
  QueryContext& context;

  // A search has one of these two: the second if the joins run on several workers.
  std::optional<Orders> orders;
  std::optional<Distributions> distributions;
  // What the operator above the joins saves if their rows have a property that they offer.
  double saving_above = 0;

  std::vector<Directive> directives;
  std::vector<RelationSet> counted;  // Hints give their rows, so no partial grouping may cut them.
  // Each join must build a single relation, or have one as its left input if it cannot build that.
  bool left_deep = false;
  bool prunes = true;            // Whether a search may rule plans out by bounds on their cost.
  uint64_t budget = UINT64_MAX;  // What is left of it.
  uint64_t seed = 0;             // For a search that draws lots.
  SearchCounters counters;
  Observer observer;

  // JoinGraph::pair(), counted, if the shape of tree and the directives allow it.
  std::optional<JoinPair> try_pair(const RelationSet& a, const RelationSet& b);
  // Appends the techniques of one algorithm that can do the join.
  void add_techniques(JoinAlgorithm algorithm, const JoinStep& step, std::vector<LocalJoin>& ways);
  // Those of all algorithms, until the next call.
  std::vector<LocalJoin>& all_ways(const JoinStep& step);
  // The ways that are allowed, priced and fed, until the next call. At least one takes any inputs.
  std::span<const Alternative> alternatives(const JoinPair& pair);
  // The same of some of the ways only, of which none may be allowed.
  std::span<const Alternative> alternatives(const JoinStep& step, std::vector<LocalJoin>& ways);
  // The cheapest of them over the plans so far, which must have both inputs.
  JoinChoice cheapest(const JoinPair& pair, const BestPlans& plans);
  // Adds that to the plans unless they have a better one. False if the pair is not allowed.
  bool join(const RelationSet& a, const RelationSet& b, BestPlans& plans);

  PropertySet offered(const RelationSet& set) { return properties().offered(set); }
  // No way to join the pair costs less, and no plan for the set.
  double least_cost(const JoinPair& pair);
  double least_cost(const RelationSet& set);
  // Of the plan for a goal, under what is now assumed. Infinite unless it is a whole and legal one.
  double cost_of(const Goal& goal, const BestPlans& plans);

  // To be called for each pair or set looked at, whether or not it leads anywhere.
  void spend() {
    if (budget == 0) {
      throw OutOfBudget{};
    }
    --budget;
    poll();
  }
  // To be called in loops that the budget need not bound.
  void poll() {
    if (polls_++ % 1024 == 0) {
      context.check_cancelled();
    }
  }
  void observe(const JoinChoice& choice, Seen seen = Seen::Costed) const {
    if (observer) {
      observer(choice, seen);
    }
  }

 private:
  PhysicalProperties& properties();
  std::optional<JoinPair> allowed_pair(const RelationSet& a, const RelationSet& b);
  void keep_allowed(const JoinPair& pair, std::vector<LocalJoin>& ways) const;

  std::bitset<3> disabled_;  // By JoinAlgorithm.
  std::vector<LocalJoin> ways_;
  std::vector<Alternative> alternatives_;
  uint64_t polls_ = 0;
};

// The interface of a planner.
using Search = std::function<BestPlans(SearchSpace& space)>;

}  // namespace crosswind
