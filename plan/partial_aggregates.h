// Accumulating in two groupings, of which the second merges groups of the first.
#pragma once

#include "plan/plan.h"

namespace crosswind {

// Computes an output that is not DISTINCT in part in `first`, and merges the parts in `second`. A
// sum of parts may be of a wider type, or NULL where a count is 0, which `finish` then mends.
void split_output(const Aggregate::Output& output, Aggregate& first, Aggregate& second,
                  std::vector<Map::Output>& finish, ColumnNames& names);
// The second half of that, given what each row of `second` adds to the output.
void merge_parts(const Aggregate::Output& output, const ExprPtr& part, Aggregate& second,
                 std::vector<Map::Output>& finish, ColumnNames& names);

// What the accumulator gives for a group of one row.
ExprPtr of_one_row(const Aggregate::Output& output);

}  // namespace crosswind
