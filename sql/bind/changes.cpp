// DELETE and UPDATE, as the query that finds their rows:
//
//   UPDATE t SET b = u.x FROM u WHERE p      SELECT t.a, u.x, t.<row id> FROM t, u WHERE p
#include "sql/bind/lookup.h"
#include "sql/bind/scans.h"

namespace crosswind::sql {
namespace {

// `values` is by column, and null where none has been assigned.
void assign(const ast::Assignment& assignment, const Operands& row, const TableDefinition& table,
            ExprList& values) {
  const std::vector<size_t> indexes = column_indexes(table, assignment.columns);
  if (row.size() != indexes.size()) {
    fail_binding(assignment.value.position, "SET has {} values for {} columns", row.size(),
                 indexes.size());
  }
  for (size_t i = 0; i < indexes.size(); ++i) {
    const ColumnDefinition& column = table.columns[indexes[i]];
    if (values[indexes[i]]) {
      fail_binding(assignment.columns[i].position, "column \"{}\" is set twice", column.name);
    }
    const ast::Expression& value = assignment.value;
    values[indexes[i]] = ast::is_default(value.kind == ast::Kind::Row ? value.children[i] : value)
                             ? make_constant(table.default_of(indexes[i]))
                             : as_value_of(row[i], column);
  }
}

}  // namespace

Plan QueryBinder::bind_change(const ast::Change& change) {
  const TablePtr table = table_to_write(change.table, context_);
  const TableDefinition& definition = table->definition;
  const std::string& alias = change.alias.text.empty() ? change.table.name : change.alias.text;
  const Naming::Block block(builder_.naming(), change.with.hints, context_.source);
  Source source = [&] {
    const Naming::Item item(builder_.naming(), alias, change.table.name);
    return scan_source(table, alias, builder_);
  }();
  if (change.alias.text.empty()) {
    name_table(source, alias, *look_up(change.table, context_), builder_);
  } else {
    name_table(source, alias);
  }
  const ColumnRef row_id = builder_.column(alias + ".row_id", kBigInt);
  source.columns[0].scan->columns.push_back({row_id, TableColumn::kRowId});

  declare_common_tables(change.with, nullptr);
  NodePtr node = source.node;
  if (!change.from.empty()) {
    const Source others = bind_from(change.from, nullptr);
    node = builder_.node(Join(), {node, others.node});
    append_columns(source.columns, others.columns, change.from[0].position);
  }
  Scope scope{nullptr, source.columns, "WHERE"};
  if (change.where) {
    const ExprPtr condition = bind_condition(*change.where, scope, "WHERE");
    node = builder_.filter(builder_.join_all(node, scope.subqueries), condition);
  }

  scope.clause = "SET";
  ExprList values(change.assignments.empty() ? 0 : definition.columns.size());
  for (const ast::Assignment& assignment : change.assignments) {
    assign(assignment, bind_row(assignment.value, scope), definition, values);
  }
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = values[i] ? values[i] : make_column(source.columns[i].read(builder_));
  }
  Projection projection(builder_, builder_.join_all(node, scope.subqueries));
  std::vector<ResultColumn> result;
  for (size_t i = 0; i < values.size(); ++i) {
    const std::string& name = definition.columns[i].name;
    result.push_back({name, projection.add(values[i], name)});
  }
  result.push_back({"row_id", row_id});
  refuse_unread_hints(nullptr);
  Plan plan = builder_.finish(projection.finish(), std::move(result));
  return values.empty() ? plan : in_cluster_order(std::move(plan), definition);
}

}  // namespace crosswind::sql
