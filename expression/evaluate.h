// Evaluation and range analysis for the binder and the optimizer. Both run the same lowering and
// the same kernels as the executors, so they cannot disagree with them.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/column.h"
#include "expression/expression.h"

namespace crosswind {

// The value of an expression that has no columns. Throws what evaluating it raises, and
// Error(OutOfMemory) if it makes more text than `text_bytes`.
Value evaluate(const ExprPtr& expr, size_t text_bytes = SIZE_MAX);

// Replaces each part that has no columns by its value. A part that fails stays, to fail only if a
// row reaches it.
ExprPtr fold_constants(const ExprPtr& expr);

// For each row, whether the predicate is true. A row on which it fails counts as false.
std::vector<bool> evaluate_predicate(const ExprPtr& predicate, size_t rows,
                                     const std::function<const Column&(ColumnId)>& column);

// What is proven about the values of a column or an expression.
struct Bounds {
  std::optional<Range> range;  // Only for types stored as integers.
  bool nullable = true;
  bool may_fail = false;
};

// With no `column`, nothing is assumed beyond the columns' types.
Bounds bounds_of(const ExprPtr& expr, const std::function<Bounds(ColumnId)>& column = {});

}  // namespace crosswind
