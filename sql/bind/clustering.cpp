// CLUSTER BY. A table keeps the text of its keys, and each write binds them afresh.
#include "sql/bind/query_binder.h"
#include "sql/parser.h"

namespace crosswind::sql {

ExprPtr QueryBinder::bind_cluster_key(const ast::Expression& key, const TableDefinition& table) {
  NamedColumns columns;
  for (const ColumnDefinition& column : table.columns) {
    columns.push_back({.name = column.name, .column = builder_.column(column.name, column.type)});
  }
  Scope scope{nullptr, columns, "CLUSTER BY"};
  ExprPtr value = bind(key, scope).expr;
  if (!scope.subqueries.empty() || scope.references == 0) {
    fail_binding(key.position, "a key of CLUSTER BY must read a column, and have no subquery");
  }
  return value;
}

Plan in_cluster_order(Plan rows, const TableDefinition& table) {
  const Snapshot no_tables;
  Map keys;
  Sort sort;
  for (const std::string& key : table.cluster_keys) {
    const std::string text = "select " + key;
    const std::vector<ast::Statement> statements = parse(text);
    const auto& select = std::get<ast::Select>(std::get<ast::QueryPtr>(statements.at(0))->body);
    const BindContext context{text, no_tables};
    const ExprPtr value = replace_columns(
        QueryBinder(context).bind_cluster_key(select.items.at(0).expression, table),
        [&](ColumnRef column) { return make_column(rows.result[column.id].column); });
    keys.columns.push_back({rows.names.add("cluster_key", value->type), value});
    sort.keys.push_back({keys.columns.back().column});
  }
  if (!sort.keys.empty()) {
    rows.root = make_node(std::move(sort), {make_node(std::move(keys), {rows.root})});
  }
  return rows;
}

}  // namespace crosswind::sql
