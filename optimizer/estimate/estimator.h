// Guesses the size of any logical or physical sub-plan. One estimator serves one statement.
//
// Answers are cached by node, and sample evaluations by predicate, so asking again after a rewrite
// costs little. No estimate is below one row. method.h says how another estimator has its say.
#pragma once

#include <memory>
#include <span>
#include <unordered_map>

#include "optimizer/estimate/relation_estimate.h"
#include "plan/plan.h"

namespace crosswind {

struct EstimationContext;
class FilterEstimator;
class RecordedEstimates;
class Revision;

class Estimator {
 public:
  // Reads `plan.shared` whenever it meets a SharedScan, so the plan must outlive the estimator.
  // It may be rewritten in place meanwhile.
  Estimator(const Plan& plan, const EstimationContext& context);
  // As `hybrid` does.
  explicit Estimator(const Plan& plan);
  ~Estimator();

  // Before join filters. A node that has been given its rows keeps them. The reference lasts as
  // long as the estimator.
  const RelationEstimate& estimate(const NodePtr& node);
  double rows(const NodePtr& node) { return estimate(node).rows; }
  // The number of different combinations of some of the node's output columns.
  double distinct(const NodePtr& node, std::span<const ColumnId> columns);

  // Like make_node(), with the estimate filled in.
  NodePtr make_estimated(Operator op, std::vector<NodePtr> inputs);

  const Plan& plan() const { return plan_; }
  FilterEstimator& filters();
  const Revision& revision() const;
  // Null unless a bundle is being made or used.
  RecordedEstimates* recorded() const;

 private:
  struct Parts;

  double revised_rows(const NodePtr& node, const RelationEstimate& guess) const;

  const Plan& plan_;
  std::unique_ptr<Parts> parts_;
  // The keys keep the nodes alive, so that no address comes to mean another.
  std::unordered_map<NodePtr, RelationEstimate> estimates_;
};

}  // namespace crosswind
