// What expressions do with NULLs. Every answer errs towards "it is not known".
#pragma once

#include "plan/column_set.h"

namespace crosswind {

// Whether the expression is NULL whenever all of the columns are.
bool propagates_nulls(const ExprPtr& expr, const ColumnSet& columns);

// Whether the predicate is FALSE or NULL whenever all of the columns are NULL.
bool rejects_nulls(const ExprPtr& predicate, const ColumnSet& columns);
// Likewise for a list of conjuncts.
bool rejects_nulls(const ExprList& predicates, const ColumnSet& columns);

// Whether the expression has a value whenever all of `not_null` have one.
bool never_null(const ExprPtr& expr, const ColumnSet& not_null);

}  // namespace crosswind
