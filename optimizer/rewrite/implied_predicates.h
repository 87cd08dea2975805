// How one predicate follows from another.
#pragma once

#include "plan/column_set.h"

namespace crosswind::rewrite {

// What a predicate says about the given columns alone; null if nothing. It cannot fail.
ExprPtr implied_for(const ExprPtr& predicate, const ColumnSet& columns);

// Whether it compares one column with constants, so that it holds for whatever equals the column,
// even of another type. `<>` is left out: it would cost more than it drops.
bool is_restriction(const ExprPtr& predicate);
ExprPtr restriction_on(const ExprPtr& column, const ExprPtr& restriction);

}  // namespace crosswind::rewrite
