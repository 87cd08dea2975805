// JOIN with ON, USING or NATURAL.
#include <algorithm>

#include "sql/bind/query_binder.h"

namespace crosswind::sql {
namespace {

using Kind = ast::JoinedTable::Kind;

bool reads_any(const Operator& op, const std::vector<NodePtr>& inputs,
               const std::vector<ColumnRef>& columns) {
  bool reads = false;
  for_each_column_read(op, [&](ColumnId id) { reads = reads || contains(columns, id); });
  return reads || std::ranges::any_of(inputs, [&](const NodePtr& input) {
           return reads_any(input->op, input->inputs, columns);
         });
}

bool depends_on(const Subquery& subquery, const NodePtr& node) {
  return reads_any(subquery.join, {subquery.node}, output_columns(*node));
}

std::vector<ast::Name> common_names(const Source& left, const Source& right, Position position) {
  const Scope right_scope{.columns = right.columns};
  std::vector<ast::Name> names;
  for (const NamedColumn& column : left.columns) {
    if (!column.merged && right_scope.find("", column.name, position)) {
      names.push_back({std::string(column.name), position});
    }
  }
  return names;
}

// Gives the column that USING names, and hides it from unqualified names.
NamedColumn take_column(Source& source, const ast::Name& name, std::string_view side) {
  const NamedColumn* found = Scope{.columns = source.columns}.find("", name.text, name.position);
  if (!found) {
    fail_binding(name.position, "the {} side of the join has no column \"{}\" to match", side,
                 name.text);
  }
  NamedColumn column = *found;
  column.table = "";
  source.columns[found - source.columns.data()].merged = true;
  return column;
}

}  // namespace

void QueryBinder::append_columns(NamedColumns& columns, const NamedColumns& more,
                                 Position position) {
  std::string_view checked;
  for (const NamedColumn& column : more) {
    if (!column.table.empty() && std::exchange(checked, column.table) != column.table &&
        Scope{.columns = columns}.has_table(column.table)) {
      fail_binding(position, "FROM has two tables named \"{}\"; give one an alias", column.table);
    }
  }
  columns.insert(columns.end(), more.begin(), more.end());
}

Source QueryBinder::bind_join(const ast::JoinedTable& join, Position position, Scope* outer,
                              Scope* lateral) {
  Source left = bind_source(*join.left, outer, lateral);
  Scope beside{lateral, left.columns, "FROM"};
  Source right = bind_source(*join.right, outer, &beside);
  if (beside.references > 0 && (join.kind == Kind::Right || join.kind == Kind::Full)) {
    fail_binding(beside.uses.empty() ? position : beside.uses[0].position,
                 "a LATERAL subquery cannot read the left side of its RIGHT or FULL JOIN");
  }
  if (!join.natural && join.using_columns.empty()) {
    return join_on(join, std::move(left), std::move(right), outer);
  }
  const auto names = join.natural ? common_names(left, right, position) : join.using_columns;
  return join_using(join, names, std::move(left), std::move(right));
}

Source QueryBinder::join_on(const ast::JoinedTable& join, Source left, Source right, Scope* outer) {
  append_columns(left.columns, right.columns, join.right->position);
  Scope scope{outer, left.columns, "ON"};
  const ExprPtr condition =
      join.condition ? bind_condition(*join.condition, scope, "ON") : make_and({});
  left.node = at(join.right->position, [&] {
    return make_join(join.kind, left.node, right.node, condition, std::move(scope.subqueries));
  });
  return left;
}

// Each pair of columns becomes one, which comes first and holds the value of whichever side is
// there.
Source QueryBinder::join_using(const ast::JoinedTable& join, const std::vector<ast::Name>& names,
                               Source left, Source right) {
  Source result;
  ExprList equalities;
  ExprList values;
  for (const ast::Name& name : names) {
    const NamedColumn first = take_column(left, name, "left");
    const NamedColumn second = take_column(right, name, "right");
    const Operand pair[] = {{make_column(first.read(builder_)), name.position},
                            {make_column(second.read(builder_)), name.position}};
    const ExprList sides = cast_together(pair, "USING");
    equalities.push_back(compare(Comparison::Equal, pair[0], pair[1]));
    values.push_back(join.kind == Kind::Full ? make_coalesce(sides)
                                             : sides[join.kind == Kind::Right ? 1 : 0]);
    result.columns.push_back(join.kind == Kind::Right ? second : first);
  }
  Projection projection(builder_,
                        make_join(join.kind, left.node, right.node, make_and(equalities), {}));
  for (size_t i = 0; i < values.size(); ++i) {
    if (NamedColumn& merged = result.columns[i]; values[i]->kind != ExprKind::Column) {
      merged = {.name = merged.name, .column = projection.add(values[i], merged.name)};
    }
  }
  result.node = projection.finish();
  append_columns(result.columns, left.columns, join.left->position);
  append_columns(result.columns, right.columns, join.right->position);
  return result;
}

NodePtr QueryBinder::make_join(Kind kind, NodePtr left, NodePtr right, const ExprPtr& condition,
                               std::vector<Subquery> subqueries) {
  if (kind == Kind::Inner) {
    const bool filter_above = !subqueries.empty();
    const NodePtr join = builder_.node(
        Join{JoinKind::Inner, filter_above ? ExprList() : conjuncts_of(condition)}, {left, right});
    return filter_above ? builder_.filter(builder_.join_all(join, subqueries), condition) : join;
  }
  if (kind == Kind::Right) {
    std::swap(left, right);
  }
  // An outer join's condition cannot wait until after it, so each subquery joins one of the inputs.
  // One that reads both goes right, and makes the outer join a dependent one.
  for (Subquery& subquery : subqueries) {
    const bool reads_right = depends_on(subquery, right);
    if (kind == Kind::Full && reads_right && depends_on(subquery, left)) {
      throw Error(ErrorKind::Unsupported,
                  "subqueries that read both sides of a FULL JOIN are not supported");
    }
    NodePtr& side = reads_right ? right : left;
    side = builder_.node(std::move(subquery.join), {side, subquery.node});
  }
  return builder_.node(
      Join{kind == Kind::Full ? JoinKind::Full : JoinKind::Left, conjuncts_of(condition)},
      {left, right});
}

}  // namespace crosswind::sql
