// What partial groupings and group-joins share with any other grouping: the table, and the code
// that fills and reads it.
#pragma once

#include "exec/steps/group_table.h"
#include "plan/column_set.h"

namespace crosswind {

// Makes the stream that of the groups of its rows.
void group_rows(Stream& stream, const Aggregate& aggregate, const ColumnSet& needed);

// Gives the rows of a table's groups, given their size.
using GroupSource = std::function<RowSlots(uint32_t stride)>;

// Adds the code that puts the rows of `input` into a table, which must become its sink, and is
// emptied whenever a morsel is opened. Gives `output` its source, and the grouping's columns.
std::shared_ptr<GroupTable> group_between(Stream& input, Stream& output, const Aggregate& aggregate,
                                          const ColumnSet& needed, const GroupSource& source);

}  // namespace crosswind
