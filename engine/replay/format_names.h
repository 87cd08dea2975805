// The names under which a saved plan has each field of an operator, and each value of an enum, in
// the order of their declarations. Users keep saved plans, so a name never changes its meaning.
//
// A struct that gains a field does not compile until it is named here. A name that starts with `?`
// may be left out, as that of a new field must, and an empty one is not saved: it serves only
// planning, or is worked out again on reading.
#pragma once

#include <array>

#include "plan/plan.h"

namespace crosswind::replay {

template <class T>
inline constexpr std::array<const char*, 0> kNames{};

#define CROSSWIND_NAMES(Type, ...) \
  template <>                      \
  inline constexpr auto kNames<Type> = std::to_array<const char*>({__VA_ARGS__})

CROSSWIND_NAMES(Plan, "root", "result", "shared", "transfer", "column_names", "workers", "");
CROSSWIND_NAMES(ResultColumn, "name", "column");
CROSSWIND_NAMES(TransferPass, "scan", "keys", "join_filters", "row_id");
CROSSWIND_NAMES(Spread, "copied", "divided", "single");
CROSSWIND_NAMES(ColumnRef, "id", "type");
CROSSWIND_NAMES(SortKey, "column", "descending", "nulls_first");

CROSSWIND_NAMES(ExprKind, "column", "constant", "cast", "compare", "arithmetic", "and", "or", "not",
                "is_null", "case", "coalesce", "in", "call");
CROSSWIND_NAMES(Comparison, "=", "<>", "<", "<=", ">", ">=", "not_distinct");
CROSSWIND_NAMES(Arithmetic, "+", "-", "*", "/", "%");
CROSSWIND_NAMES(Accumulator, "count", "sum", "min", "max", "any", "wide_sum");

CROSSWIND_NAMES(Operator, "scan", "values", "shared_scan", "filter", "map", "logical_join", "join",
                "aggregate", "sort", "limit", "window", "union_all", "recursive_union",
                "last_round", "repeat", "fetch", "exchange");

CROSSWIND_NAMES(Scan, "table", "alias", "columns", "predicates", "join_filters", "survivors",
                "implied", "", "", "");
CROSSWIND_NAMES(JoinFilterSource, "id", "keys", "bounds_only", "merged");
CROSSWIND_NAMES(JoinFilterTarget, "id", "columns", "use");
CROSSWIND_NAMES(JoinFilterTarget::Use, "fixed", "reordered", "reordered_and_paused");
CROSSWIND_NAMES(Values, "columns", "rows", "");
CROSSWIND_NAMES(SharedScan, "index", "columns", "materialized", "");
CROSSWIND_NAMES(SharedScan::Output, "column", "source");
CROSSWIND_NAMES(Filter, "predicates");
CROSSWIND_NAMES(Map, "columns");
CROSSWIND_NAMES(Map::Output, "column", "expression");

CROSSWIND_NAMES(Join, "kind", "predicates", "mark");
CROSSWIND_NAMES(PhysicalJoin, "kind", "build", "keys", "residual", "mark", "join_filters",
                "movement", "algorithm");
CROSSWIND_NAMES(JoinKind, "inner", "left", "full", "semi", "anti", "mark", "single");
CROSSWIND_NAMES(Side, "left", "right");
CROSSWIND_NAMES(JoinKey, "left", "right", "nulls_match");
CROSSWIND_NAMES(NullMatch, "never", "always");
CROSSWIND_NAMES(Mark, "column", "?test");
CROSSWIND_NAMES(Movement, "kind", "key");
CROSSWIND_NAMES(Movement::Kind, "open", "broadcast_build", "hash");
CROSSWIND_NAMES(JoinAlgorithm, "hash", "merge", "nested_loops");

CROSSWIND_NAMES(Aggregate, "keys", "outputs", "partial", "may_rest", "algorithm");
CROSSWIND_NAMES(Aggregate::Output, "column", "accumulator", "argument", "distinct");
CROSSWIND_NAMES(GroupingAlgorithm, "hash", "streaming", "group_join");
CROSSWIND_NAMES(Sort, "keys", "limit");
CROSSWIND_NAMES(Limit, "count", "offset");

CROSSWIND_NAMES(Window, "partition", "order", "outputs");
CROSSWIND_NAMES(Window::Output, "column", "function", "arguments", "frame", "accumulator",
                "exclusion", "ignore_nulls", "first_row_only");
CROSSWIND_NAMES(WindowFunction, "row_number", "rank", "dense_rank", "percent_rank", "cume_dist",
                "ntile", "lag", "lead", "first_value", "last_value", "nth_value", "accumulate",
                "string_agg", "bit_and", "bit_or", "bit_xor", "percentile_disc", "percentile_cont",
                "mode");
CROSSWIND_NAMES(WindowFrame, "unit", "start", "end");
CROSSWIND_NAMES(WindowFrame::Unit, "rows", "range", "groups");
CROSSWIND_NAMES(FrameBound, "kind", "offset", "?key", "?limit");
CROSSWIND_NAMES(FrameBound::Kind, "unbounded_preceding", "preceding", "current_row", "following",
                "unbounded_following");
CROSSWIND_NAMES(FrameExclusion, "no_others", "current_row", "group", "ties");

CROSSWIND_NAMES(UnionAll, "columns", "sources");
CROSSWIND_NAMES(RecursiveUnion, "id", "columns", "sources", "distinct");
CROSSWIND_NAMES(LastRound, "id", "columns", "");
CROSSWIND_NAMES(Repeat, "count", "number");
CROSSWIND_NAMES(Fetch, "table", "row_id", "columns");

CROSSWIND_NAMES(Exchange, "kind", "keys", "shards", "order", "role");
CROSSWIND_NAMES(Exchange::Kind, "gather", "merge", "broadcast", "hash", "split", "range");
CROSSWIND_NAMES(Exchange::JoinRole, "builds", "?heavy", "broadcast_up_to");

#undef CROSSWIND_NAMES

}  // namespace crosswind::replay
