// VALUES lists.
#include "expression/evaluate.h"
#include "sql/bind/query_binder.h"

namespace crosswind::sql {
namespace {

// Gives each column one type.
void cast_columns(std::vector<Operands>& rows, std::span<const ColumnDefinition> targets) {
  for (size_t c = 0; c < rows[0].size(); ++c) {
    Operands column;
    for (const Operands& row : rows) {
      column.push_back(row[c]);
    }
    const ExprList common = c < targets.size() ? ExprList() : cast_together(column, "VALUES");
    for (size_t r = 0; r < rows.size(); ++r) {
      rows[r][c].expr = c < targets.size() ? as_value_of(column[r], targets[c]) : common[r];
    }
  }
}

std::vector<Value> evaluate_row(const Operands& row) {
  std::vector<Value> values;
  for (const Operand& field : row) {
    values.push_back(field.expr->kind == ExprKind::Constant
                         ? field.expr->constant
                         : at(field.position, [&] { return evaluate(field.expr); }));
  }
  return values;
}

}  // namespace

Relation QueryBinder::bind_values(const ast::ValuesList& values, Scope* outer,
                                  std::span<const ColumnDefinition> targets) {
  const size_t references = references_to(outer);
  std::vector<Operands> rows;
  std::vector<std::vector<Subquery>> subqueries;
  bool has_subquery = false;
  for (const ast::Expression& row : values.rows) {
    Scope scope{.outer = outer, .clause = "VALUES"};
    rows.push_back(bind_each(row.children, scope));
    if (rows.back().size() != rows[0].size()) {
      fail_binding(row.position, "this row has {} values, but the first has {}", rows.back().size(),
                   rows[0].size());
    }
    has_subquery |= !scope.subqueries.empty();
    subqueries.push_back(std::move(scope.subqueries));
  }
  cast_columns(rows, targets);
  std::vector<Item> items;
  for (const Operand& field : rows[0]) {
    items.push_back({builder_.keep(fmt::format("column{}", items.size() + 1)), field});
  }

  // Rows that are not constant are each a SELECT without FROM.
  if (has_subquery || references_to(outer) != references) {
    std::vector<Relation> selects;
    for (size_t r = 0; r < rows.size(); ++r) {
      for (size_t c = 0; c < items.size(); ++c) {
        items[c].value = {rows[r][c].expr, rows[r][c].position};
      }
      selects.push_back(project(builder_.join_all(builder_.one_row(), subqueries[r]), items));
    }
    return selects.size() == 1 ? selects[0] : union_all(selects);
  }

  Relation relation;
  for (const Item& item : items) {
    relation.outputs.push_back(
        {item.name, builder_.column(item.name, item.value.type()), item.value.position});
  }
  Values constants{relation.columns()};
  for (const Operands& row : rows) {
    constants.rows.push_back(evaluate_row(row));
  }
  relation.node = builder_.node(std::move(constants));
  return relation;
}

}  // namespace crosswind::sql
