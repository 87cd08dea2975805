// The share of all pairs of rows that agree on some columns.
#pragma once

#include <span>

#include "optimizer/estimate/relation_estimate.h"

namespace crosswind {

struct KeyPair {
  ColumnEstimate left;
  ColumnEstimate right;
  NullMatch nulls = NullMatch::Never;
};

// The smaller domain is taken to lie within the larger, as a foreign key's does.
double equality_selectivity(const ColumnEstimate& a, const ColumnEstimate& b,
                            NullMatch nulls = NullMatch::Never);

// Sales reach only a few years of a calendar's days, and so only those years' weeks. This is what
// a join of `key` with `partner` leaves of another column, if both ascend through the same table.
std::optional<ColumnEstimate> within_reach(ColumnEstimate column, const ColumnEstimate& key,
                                           const ColumnEstimate& partner);

// A subquery often repeats a filter of the query around it. If both columns have been through the
// same filter of the table that they refer to, or are the same column of that table, this is the
// most keys that it leaves.
std::optional<double> shared_keys(const ColumnEstimate& a, const ColumnEstimate& b);

// Knows of shared keys. Pairs between the same two scans count as one composite key, and are
// otherwise independent.
double key_selectivity(std::span<const KeyPair> pairs);

}  // namespace crosswind
