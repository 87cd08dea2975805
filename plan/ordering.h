// The order that a physical sub-plan's rows arrive in.
//
// It rests on how the tables lie now, so it may guide a choice but never an answer: an operator that
// counts on an order still works, more slowly, on rows that have lost it.
#pragma once

#include "plan/column_set.h"
#include "plan/plan.h"

namespace crosswind {

// The columns whose values ascend.
ColumnSet ascending_columns(const Node& node);

// Whether such a join gives its rows in the order of the input that it does not build.
constexpr bool keeps_probe_order(JoinKind kind, Side build) {
  return kind == JoinKind::Inner || (kind != JoinKind::Full && build == Side::Right);
}

// Whether it may be the first key of a merge join.
bool can_merge_on(const Expr& left, const Expr& right, NullMatch nulls);

}  // namespace crosswind
