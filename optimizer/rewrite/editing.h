// Walking and rebuilding plans. Whatever would come out the same is given back, not copied.
#pragma once

#include <functional>

#include "plan/properties.h"

namespace crosswind::rewrite {

using Rule = std::function<NodePtr(const NodePtr&)>;

NodePtr with_inputs(const NodePtr& node, std::vector<NodePtr> inputs);
NodePtr with_operator(const NodePtr& node, Operator op);
// The node over what the rule makes of each of its inputs.
NodePtr map_inputs(const NodePtr& node, const Rule& rule);
// The node with each of its expressions replaced.
NodePtr map_expressions(const NodePtr& node, const std::function<ExprPtr(const ExprPtr&)>& rule);

// Applies the rule to the root and to each shared sub-plan.
void rewrite_roots(Plan& plan, const Rule& rule);
// Applies the rule to every node, after its inputs.
NodePtr rewrite_bottom_up(const NodePtr& node, const Rule& rule);
void rewrite_bottom_up(Plan& plan, const Rule& rule);

// These two give the input itself if there is nothing to do.
NodePtr make_filter(NodePtr input, ExprList predicates);
NodePtr make_map(NodePtr input, std::vector<Map::Output> columns);
NodePtr make_join(JoinKind kind, NodePtr left, NodePtr right, ExprList predicates);

// The conjuncts of a Scan, Filter or Join, and null for any other node.
const ExprList* predicates_in(const Node& node);
NodePtr with_predicates(const NodePtr& node, ExprList predicates);

// The node, if it is a Join of that kind.
const Join* as_join(const NodePtr& node, JoinKind kind);
// The first node at or below this one that is not a Map.
const NodePtr& below_maps(const NodePtr& node);
// Whether the sub-plan gives exactly one row, whatever the data.
bool gives_one_row(const NodePtr& node);
// The node that makes one of the sub-plan's output columns.
const NodePtr& origin_of(ColumnId column, const NodePtr& node, PlanAnalysis& analysis);
// Those of the node's output columns that are in the set.
std::vector<ColumnRef> outputs_among(const NodePtr& node, const ColumnSet& columns);

// A column with the same name and type.
ColumnRef another(ColumnRef column, ColumnNames& names);
// Appends the key unless the grouping has it.
void add_key(Aggregate& aggregate, ColumnRef key);
// Makes each count fit for an outer join to pad. Gives the columns that turn its NULL back into 0.
std::vector<Map::Output> restore_counts(Aggregate& aggregate, ColumnNames& names);

}  // namespace crosswind::rewrite
