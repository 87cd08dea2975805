// What a partial grouping shares with any other: the table, and the code that fills and reads it.
#pragma once

#include "exec/steps/group_table.h"
#include "plan/column_set.h"

namespace crosswind {

// Gives the rows of a table's groups, given their size.
using GroupSource = std::function<RowSlots(uint32_t stride)>;

// Adds the code that puts the rows of `input` into a table, which must become its sink, and is
// emptied whenever a morsel is opened. Gives `output` its source, and the grouping's columns.
std::shared_ptr<GroupTable> group_between(Stream& input, Stream& output, const Aggregate& aggregate,
                                          const ColumnSet& needed, const GroupSource& source);

Stream lower_partial_grouping(Execution& execution, const Node& node, const ColumnSet& needed);

}  // namespace crosswind
