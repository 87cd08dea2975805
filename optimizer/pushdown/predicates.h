// Which of the predicates that rewrites have moved into scans stay there, and which may rest.
//
// Either way more rows may flow between the scan and the place that drops them, so nothing on that
// way may be able to fail.
#pragma once

#include "optimizer/estimate/estimator.h"
#include "plan/pushdown_setting.h"

namespace crosswind {

struct LiftedPredicates {
  NodePtr tree;  // Without them.
  ExprList predicates;
  double cost_in_scans = 0;
};

// Takes costly predicates out of the scans of a logical join tree, to be tested on its output:
// those of the scans that give at least so many rows.
LiftedPredicates lift_costly_predicates(const NodePtr& tree, double least_rows,
                                        Estimator& estimator);

// Finds the scans' predicates that something above them in a physical plan implies. It drops
// those that the policy turns down, and lists the others in Scan::implied if the policy pauses.
void review_implied_predicates(Plan& plan, const Settings& settings, Estimator& estimator);

}  // namespace crosswind
