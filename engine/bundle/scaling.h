// Summaries of tables as they would be with more rows of the same kind, or fewer.
//
// Take orders with keys 1..100 in two partitions, and items that refer to them. Ten times as large,
// the keys are 1..1000 in both tables. A partition that had 1..50 is cut into several if it has
// outgrown `partition_rows`. As its keys ascend, the pieces have 1..250 and 251..500; a column that
// does not ascend has the same bounds in each. Dates and columns with few values stay as they are.
#pragma once

#include <vector>

#include "engine/bundle.h"
#include "engine/bundle/summary.h"

namespace crosswind {

bool changes_sizes(const BundleScale& scale);

// Throws Error(Setting) for a factor that is not positive or too large, or for an unknown table.
std::vector<TableSummary> scaled(const std::vector<TableSummary>& tables, const BundleScale& scale);

}  // namespace crosswind
