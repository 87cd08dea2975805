// Corrects the guess for an equi-join of two tables by what a sample says of it.
#pragma once

#include "optimizer/estimate/relation_estimate.h"

namespace crosswind {

// The factor by which more rows of a scan find a match than `guessed`, their guessed share, if the
// other scan is a filtered table and `key` its primary key. One unless the sample contradicts the
// guess, as it does if keys are skewed or the two scans' filters are correlated.
double sampled_lift(const ColumnEstimate& referring, const ColumnEstimate& key, double guessed);

using ScanColumns = std::vector<const ColumnEstimate*>;  // All of one source.

// Columns that two tables have in common need not be one key: the customers who bought an item in a
// shop are not those who ordered it by post. This is the factor, at most one, by which fewer rows
// agree on them than if all of one table's combinations were among the other's.
double sampled_overlap(const ScanColumns& left, const ScanColumns& right);

}  // namespace crosswind
