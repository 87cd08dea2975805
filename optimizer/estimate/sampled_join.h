// Corrects the guess for an equi-join of two filtered tables by what their samples say of it.
#pragma once

#include "optimizer/estimate/relation_estimate.h"

namespace crosswind {

// The factor by which more rows of a scan find a match than `guessed`, their guessed share, if the
// other scan is a filtered table and `key` its primary key. One unless the sample contradicts the
// guess, as it does if keys are skewed or the two scans' filters are correlated.
double sampled_lift(const ColumnEstimate& referring, const ColumnEstimate& key, double guessed);

}  // namespace crosswind
