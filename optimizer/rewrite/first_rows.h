// ORDER BY ... LIMIT 1 within each group, out of groupings and semi joins: keep the rows that have
// their group's best first sort key, of those the rows with the best second one, and so on. The
// other columns break ties, until the rows left in a group are all alike.
#pragma once

#include "optimizer/rewrite/rewrites.h"

namespace crosswind::rewrite {

// The input must be uncorrelated, since it is shared.
NodePtr first_row_of_each(const std::vector<ColumnRef>& group_keys, const Sort& order,
                          NodePtr input, Context& context);

}  // namespace crosswind::rewrite
