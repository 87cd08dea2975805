// Lowers physical operators to pipelines, and runs those that others wait for.
//
// Lowering and running interleave: a join's build side has run before its probe side is lowered,
// so widths, checks and kinds of table are chosen from what was really seen. `needed` holds the
// columns that something above the node reads.
#pragma once

#include <vector>

#include "exec/steps/stream.h"
#include "plan/column_set.h"

namespace crosswind {

Stream lower(Execution& execution, const Node& node, const ColumnSet& needed);

// Lowers an input of the node, for what is needed above it and what the node itself reads, and
// enters the node.
Stream lower_input(Execution& execution, const Node& node, size_t input, ColumnSet needed);

// The stream's rows are now the node's output.
void end_operator(Stream& stream, const Node& node);

// Adds the work of a Filter, Map or Fetch to a stream of its input.
void add_row_steps(Stream& stream, const Node& node, const ColumnSet& needed);
void add_fetch(Stream& stream, const Fetch& fetch, const ColumnSet& needed);

// The node's columns that are in the set.
std::vector<ColumnRef> outputs_among(const Node& node, const ColumnSet& set);

Stream lower_scan(Execution& execution, const Node& node, const ColumnSet& needed);
Stream lower_join(Execution& execution, const Node& node, const ColumnSet& needed);
Stream lower_aggregate(Execution& execution, const Node& node, const ColumnSet& needed);
Stream lower_partial_grouping(Execution& execution, const Node& node, const ColumnSet& needed);
Stream lower_group_join(Execution& execution, const Node& node, const ColumnSet& needed);
Stream lower_sort(Execution& execution, const Node& node, const ColumnSet& needed);
Stream lower_window(Execution& execution, const Node& node, const ColumnSet& needed);
Stream lower_values(Execution& execution, const Node& node, const ColumnSet& needed);
Stream lower_limit(Execution& execution, const Node& node, const ColumnSet& needed);
Stream lower_union(Execution& execution, const Node& node, const ColumnSet& needed);
Stream lower_recursion(Execution& execution, const Node& node, const ColumnSet& needed);
Stream lower_last_round(Execution& execution, const Node& node, const ColumnSet& needed);
Stream lower_repeat(Execution& execution, const Node& node, const ColumnSet& needed);
Stream lower_shared(Execution& execution, const Node& node, const ColumnSet& needed);
Stream lower_exchange(Execution& execution, const Node& node, const ColumnSet& needed);

// Runs the whole plan.
std::vector<Chunk> collect_result(Execution& execution);

}  // namespace crosswind
