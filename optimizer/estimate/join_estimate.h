// The output of one join of any kind, from the estimates of its inputs.
#pragma once

#include "optimizer/estimate/relation_estimate.h"

namespace crosswind {

class FilterEstimator;

struct JoinSize {
  double rows = 0;
  // The share of the output in which each input is NULL.
  double left_padded = 0;
  double right_padded = 0;
};

JoinSize estimate_join_size(const Join& join, const RelationEstimate& left,
                            const RelationEstimate& right, FilterEstimator& filters);

// The values that are left in the columns of a join of that size.
RelationEstimate estimate_join_output(const Join& join, const JoinSize& size, RelationEstimate left,
                                      RelationEstimate right);

// Notes that an outer join makes the column NULL in a share of the rows.
void pad(ColumnEstimate& column, double share);

}  // namespace crosswind
