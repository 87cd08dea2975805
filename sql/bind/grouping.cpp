#include "sql/bind/grouping.h"

#include <algorithm>

namespace crosswind::sql {

void Grouping::add_key(ExprPtr expression, std::string_view name) {
  // A cast that merges no values can wait until after grouping. It has to for a DATE that is cast
  // to a TIMESTAMP, since comparisons and date functions look through that cast.
  while (expression->kind == ExprKind::Cast && expression->type != kDouble &&
         casts_implicitly(expression->children[0]->type, expression->type)) {
    expression = ExprPtr(expression->children[0]);
  }
  keys_.push_back({std::move(expression), name});
}

ExprPtr Grouping::accumulate(Accumulator accumulator, ExprPtr argument, bool distinct) {
  for (const Aggregate::Output& output : aggregate_.outputs) {
    if (output.accumulator == accumulator && output.distinct == distinct &&
        same(output.argument, argument)) {
      return make_column(output.column);
    }
  }
  const ColumnRef column =
      builder_.column(to_string(accumulator), accumulated_type(accumulator, argument->type));
  aggregate_.outputs.push_back({column, accumulator, std::move(argument), distinct});
  return make_column(column);
}

NodePtr Grouping::apply(NodePtr input, Scope& scope, const std::vector<ExprPtr*>& expressions) {
  Projection projection(builder_, builder_.join_all(std::move(input), subqueries_));
  for (Key& key : keys_) {
    key.column = projection.add(key.expression, key.name);
    if (!contains(aggregate_.keys, key.column.id)) {
      aggregate_.keys.push_back(key.column);
    }
  }
  for (ExprPtr* expression : expressions) {
    *expression = lift(*expression, scope);
  }
  for (Subquery& subquery : scope.subqueries) {
    if (std::optional<Mark>& mark = subquery.join.mark; mark && mark->test) {
      mark->test = lift(mark->test, scope);
    }
  }
  for (const ColumnUse& use : scope.uses) {
    if (use.in_subquery) {
      require_grouped(use);
    }
  }
  return builder_.node(std::move(aggregate_), {projection.finish()});
}

ExprPtr Grouping::lift(const ExprPtr& expr, const Scope& scope) {
  if (expr->kind == ExprKind::Constant) {
    return expr;
  }
  for (const Key& key : keys_) {
    if (same(key.expression, expr)) {
      return make_column(key.column);
    }
  }
  if (expr->kind == ExprKind::Column) {
    for (const ColumnUse& use : scope.uses) {
      if (use.column.id == expr->column) {
        require_grouped(use);
      }
    }
    return expr;
  }
  ExprList children = expr->children;
  // An AND or an OR that is a key has been flattened into any other around it.
  for (const Key& key : keys_) {
    if (key.expression->kind == expr->kind &&
        (expr->kind == ExprKind::And || expr->kind == ExprKind::Or)) {
      if (const auto run = std::ranges::search(children, key.expression->children, same)) {
        children.insert(children.erase(run.begin(), run.end()), make_column(key.column));
      }
    }
  }
  for (ExprPtr& child : children) {
    child = lift(child, scope);
  }
  return with_children(expr, std::move(children));
}

// A table's primary key determines its other columns, so they can be keys too.
void Grouping::require_grouped(const ColumnUse& use) {
  if (contains(aggregate_.keys, use.column.id)) {
    return;
  }
  if (!use.source->scan || !covers_primary_key(*use.source->scan)) {
    fail_binding(use.position, "column \"{}\" must be in GROUP BY or inside an aggregate function",
                 use.source->name);
  }
  aggregate_.keys.push_back(use.column);
}

bool Grouping::covers_primary_key(const Scan& scan) const {
  const std::vector<size_t>& primary_key = scan.table->definition.primary_key;
  return !primary_key.empty() && std::ranges::all_of(primary_key, [&](size_t index) {
    const auto column = std::ranges::find(scan.columns, index, &TableColumn::index);
    return column != scan.columns.end() && contains(aggregate_.keys, column->column.id);
  });
}

}  // namespace crosswind::sql
