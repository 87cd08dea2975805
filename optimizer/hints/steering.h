// A statement's hints, as the passes that make its physical plan see them.
//
// Each pass asks what is demanded of the thing at hand. None is trusted: at the end the plan itself
// is held against the hints. With no hints, nothing is demanded and nothing is worked out.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "optimizer/sideways/join_filters.h"
#include "plan/hints.h"

namespace crosswind {

class JoinGraph;
class SearchSpace;
class SetEstimator;

// Every method may refuse a hint, with an Error(Directive).
class Steering {
 public:
  Steering();
  // The plan is rewritten, and its copies are numbered. The hints must outlive the steering.
  Steering(const Plan& plan, std::span<const Hint> hints);
  ~Steering();

  // For each graph, in this order.
  JoinGraph with_cross_products(JoinGraph graph) const;
  void override_rows(const JoinGraph& graph, SetEstimator& estimates) const;
  void direct(SearchSpace& space) const;

  // For each node that has been planned outside any graph.
  NodePtr with_rows(NodePtr node) const;
  // Of a physical plan.
  std::vector<OwnFilters> filters(const Plan& plan, const Settings& settings) const;
  // Runs the pass that chooses the groupings' algorithms, and blames its refusal on the right hint.
  using ForcedAlgorithm = std::function<std::optional<GroupingAlgorithm>(const NodePtr& grouping)>;
  void force_groupings(const std::function<void(const ForcedAlgorithm&)>& choose) const;

  // Gives the text of each hint.
  std::vector<std::string> check_obeyed(const Plan& plan) const;

 private:
  struct Placed;

  const Hint* hint_for(const Node& grouping) const;

  std::span<const Hint> hints_;
  std::unique_ptr<const Placed> placed_;  // Null if there are none.
};

}  // namespace crosswind
