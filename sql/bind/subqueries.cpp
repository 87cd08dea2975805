// Subqueries in expressions. Each becomes a column that a dependent join adds to the outer rows.
#include "sql/bind/query_binder.h"

namespace crosswind::sql {
namespace {

Operands row_of(const Relation& relation) {
  Operands row;
  for (const Relation::Output& output : relation.outputs) {
    row.push_back({make_column(output.column), output.position});
  }
  return row;
}

}  // namespace

Operands QueryBinder::bind_scalar_subquery(const ast::Query& query, Scope& scope) {
  const Relation relation = bind_query(query, &scope);
  scope.subqueries.push_back({Join{JoinKind::Single}, relation.node});
  return row_of(relation);
}

// EXISTS, and a comparison with ANY row.
ExprPtr QueryBinder::bind_marked_subquery(const ast::Expression& subquery, Scope& scope) {
  const bool exists = subquery.kind == ast::Kind::Exists;
  const Operands value = exists ? Operands() : bind_row(subquery.children[0], scope);
  const Relation relation = bind_query(*subquery.query, &scope);
  Mark mark{builder_.column(exists ? "exists" : "any", kBoolean)};
  if (!exists) {
    mark.test = compare_rows(std::get<Comparison>(subquery.detail), value, row_of(relation));
  }
  scope.subqueries.push_back({Join{.kind = JoinKind::Mark, .mark = mark}, relation.node});
  return make_column(mark.column);
}

}  // namespace crosswind::sql
