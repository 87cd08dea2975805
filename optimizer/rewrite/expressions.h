// What rewrites need to know about expressions, and do to them.
#pragma once

#include <optional>
#include <unordered_set>

#include "plan/column_set.h"
#include "plan/operators.h"

namespace crosswind::rewrite {

// Compares by structure.
struct SameExpression {
  size_t operator()(const ExprPtr& expr) const { return expr->hash; }
  bool operator()(const ExprPtr& a, const ExprPtr& b) const { return same(a, b); }
};
using ExprSet = std::unordered_set<ExprPtr, SameExpression, SameExpression>;

inline void append(ExprList& to, const ExprList& more) {
  to.insert(to.end(), more.begin(), more.end());
}
// Keeps the first of each.
bool reads_any(const Expr& expr, const ColumnSet& columns);
void remove_duplicates(ExprList& exprs);

inline bool is_column(const ExprPtr& expr) { return expr->kind == ExprKind::Column; }
inline bool is_constant(const ExprPtr& expr) { return expr->kind == ExprKind::Constant; }
inline ColumnRef as_column(const ExprPtr& expr) { return {expr->column, expr->type}; }

inline ExprPtr make_boolean(bool value) { return make_constant(Value::boolean(value)); }
inline ExprPtr make_count(int64_t value) { return make_constant(Value::of(kBigInt, value)); }
inline ExprPtr make_is_not_null(ExprPtr input) { return make_not(make_is_null(std::move(input))); }
inline ExprPtr make_not_distinct(ColumnRef a, ColumnRef b) {
  return make_compare(Comparison::NotDistinct, make_column(a), make_column(b));
}

// `inside = other`, where the first is one of a given set of columns and the second is not.
struct ColumnEquality {
  ColumnRef inside;
  ColumnRef other;
};
std::optional<ColumnEquality> as_column_equality(const ExprPtr& predicate,
                                                 const ColumnSet& columns);

// Whether some value of its columns' types makes it raise an error.
bool can_fail(const ExprPtr& expr);
// Whether a Map, an Aggregate or a Single join can. Predicates do not count, since SQL lets them
// run on rows that a join would have dropped.
bool can_fail(const Operator& op);

// The expression as it reads below the Map. Null if that would move something that can fail, or
// grow large: a chain of Maps that each use a column twice doubles it at every step.
ExprPtr inline_map(const ExprPtr& expr, const Map& map);

// The normal form: constants folded and on the right of comparisons, NOT pushed inward, factors
// common to all terms of an OR pulled out, and equalities with constants gathered into IN.
ExprPtr simplify(const ExprPtr& expr);
// The same for conjuncts, where NULL is as good as FALSE. A contradiction is the one term FALSE.
ExprList simplify_predicates(const ExprList& predicates);

}  // namespace crosswind::rewrite
