// The estimator `true`: it runs each sub-plan that it is asked about, and counts its rows.
//
// Counts are kept until a table that they read is written to. One that was kept is charged to the
// budget what it took at first, so a second planning is quick and comes to the same plan. Whatever
// goes wrong in a sub-plan stays there: `hybrid`'s guess then stands, and the profile says so.
#pragma once

#include "optimizer/estimate/method.h"

namespace crosswind {

extern const Setting kTrueBudget;

EstimationMethod count_true_rows(const EstimationContext& context);

}  // namespace crosswind
