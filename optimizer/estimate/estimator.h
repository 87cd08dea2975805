// Guesses the size of any logical or physical sub-plan. One estimator serves one statement.
//
// Answers are cached by node, and sample evaluations by predicate, so asking again after a rewrite
// costs little. No estimate is below one row.
#pragma once

#include <span>
#include <unordered_map>

#include "optimizer/estimate/filter_estimator.h"
#include "plan/plan.h"

namespace crosswind {

class Estimator {
 public:
  // Reads `plan.shared` whenever it meets a SharedScan, so the plan must outlive the estimator.
  // It may be rewritten in place meanwhile.
  explicit Estimator(const Plan& plan) : plan_(plan) {}

  // Before join filters. A PhysicalJoin keeps the number of rows that the planner gave it. The
  // reference lasts as long as the estimator.
  const RelationEstimate& estimate(const NodePtr& node);
  double rows(const NodePtr& node) { return estimate(node).rows; }
  // The number of different combinations of some of the node's output columns.
  double distinct(const NodePtr& node, std::span<const ColumnId> columns);

  // Like make_node(), with the estimate filled in.
  NodePtr make_estimated(Operator op, std::vector<NodePtr> inputs);

  FilterEstimator& filters() { return filters_; }

 private:
  const Plan& plan_;
  FilterEstimator filters_;
  // The keys keep the nodes alive, so that no address comes to mean another.
  std::unordered_map<NodePtr, RelationEstimate> estimates_;
};

}  // namespace crosswind
