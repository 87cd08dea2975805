// Guesses the size of any logical or physical sub-plan. One estimator serves one statement.
//
// Answers are cached by node, and sample evaluations by predicate, so asking again after a rewrite
// costs little.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "plan/plan.h"

namespace crosswind {

class Estimator {
 public:
  // Reads `plan.shared` whenever it meets a SharedScan, so the plan must outlive the estimator.
  // It may be rewritten in place meanwhile.
  explicit Estimator(const Plan& plan);
  ~Estimator();

  // Before join filters.
  double rows(const NodePtr& node);
  // The number of different combinations of some of the node's output columns.
  double distinct(const NodePtr& node, std::span<const ColumnId> columns);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace crosswind
