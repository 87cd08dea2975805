// JOIN with ON, USING or NATURAL.
#include <algorithm>

#include "core/scanning.h"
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

// An outer join's condition cannot wait until after it, so each subquery joins one of the inputs.
// One that reads both goes to the optional side, and makes the join a dependent one: then true.
bool place_subqueries(std::vector<Subquery>& subqueries, NodePtr& preserved, NodePtr& optional,
                      PlanBuilder& builder) {
  bool dependent = false;
  for (Subquery& subquery : subqueries) {
    const bool reads_optional = depends_on(subquery, optional);
    dependent = dependent || (reads_optional && depends_on(subquery, preserved));
    NodePtr& side = reads_optional ? optional : preserved;
    side = builder.node(std::move(subquery.join), {side, subquery.node});
  }
  return dependent;
}

// Tables of two schemas may share a name.
bool have_one_table_name(const NamedColumn& a, const NamedColumn& b) {
  return a.table == b.table && (a.schema.empty() || b.schema.empty() ||
                                (a.schema == b.schema && a.database == b.database));
}

// A file's column may be spelled another way, and then only the other side's spelling finds both.
std::vector<ast::Name> common_names(const Source& left, const Source& right, Position position) {
  const Scope left_scope{.columns = left.columns};
  const Scope right_scope{.columns = right.columns};
  std::vector<ast::Name> names;
  for (const NamedColumn& column : left.columns) {
    const auto finds_column = [&](const NamedColumn& other) {
      return !other.merged && scanning::equal_in_any_case(other.name, column.name) &&
             left_scope.find("", other.name, position) == &column;
    };
    if (!column.merged && right_scope.find("", column.name, position)) {
      names.push_back({std::string(column.name), position});
    } else if (const auto other = std::ranges::find_if(right.columns, finds_column);
               other != right.columns.end()) {
      names.push_back({std::string(other->name), position});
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
  const NamedColumn* checked = nullptr;
  for (const NamedColumn& column : more) {
    if (column.table.empty() || (checked && have_one_table_name(*checked, column))) {
      continue;
    }
    checked = &column;
    const auto clashes = [&](const NamedColumn& other) {
      return have_one_table_name(other, column);
    };
    if (std::ranges::any_of(columns, clashes)) {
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
    return join_on(join, std::move(left), std::move(right), outer, lateral);
  }
  const auto names = join.natural ? common_names(left, right, position) : join.using_columns;
  return join_using(join, names, std::move(left), std::move(right));
}

Source QueryBinder::join_on(const ast::JoinedTable& join, Source left, Source right, Scope* outer,
                            Scope* lateral) {
  append_columns(left.columns, right.columns, join.right->position);
  Scope scope{outer, left.columns, "ON"};
  const ExprPtr condition =
      join.condition ? bind_condition(*join.condition, scope, "ON") : make_and({});
  if (join.kind == Kind::Inner && !scope.subqueries.empty()) {
    const NodePtr pairs = builder_.node(Join(), {left.node, right.node});
    left.node = builder_.filter(builder_.join_all(pairs, scope.subqueries), condition);
    return left;
  }
  const bool swapped = join.kind == Kind::Right;
  const bool dependent = place_subqueries(scope.subqueries, swapped ? right.node : left.node,
                                          swapped ? left.node : right.node, builder_);
  const bool in_two_parts = dependent && join.kind == Kind::Full;
  left.node = make_join(in_two_parts ? Kind::Left : join.kind, left.node, right.node, condition);
  return in_two_parts ? with_unmatched_right(std::move(left), join, outer, lateral) : left;
}

// A full join cannot be a dependent one. So it is a left join, and the right rows that an anti join
// leaves. For that, both sides are bound once more.
Source QueryBinder::with_unmatched_right(Source left_join, const ast::JoinedTable& join,
                                         Scope* outer, Scope* lateral) {
  Source left = bind_source(*join.left, outer, lateral);
  Source right = bind_source(*join.right, outer, lateral);
  const size_t left_width = left.columns.size();
  append_columns(left.columns, right.columns, join.right->position);
  Scope scope{outer, left.columns, "ON"};
  const ExprPtr condition = bind_condition(*join.condition, scope, "ON");
  place_subqueries(scope.subqueries, right.node, left.node, builder_);

  UnionAll all{.sources = {{}, {}}};
  Map nulls;
  for (size_t i = 0; i < left_join.columns.size(); ++i) {
    NamedColumn& column = left_join.columns[i];
    const ColumnRef matched = column.read(builder_);
    const ColumnRef unmatched =
        i < left_width ? builder_.column("null", matched.type) : left.columns[i].read(builder_);
    if (i < left_width) {
      nulls.columns.push_back({unmatched, null_constant(matched.type)});
    }
    all.sources[0].push_back(matched.id);
    all.sources[1].push_back(unmatched.id);
    column.any_case = column.matches_any_case();
    column.scan = nullptr;
    column.column = all.columns.emplace_back(builder_.column(column.name, matched.type));
  }
  const NodePtr anti_join =
      builder_.node(Join{JoinKind::Anti, conjuncts_of(condition)}, {right.node, left.node});
  left_join.node =
      builder_.node(std::move(all), {left_join.node, builder_.map(anti_join, std::move(nulls))});
  return left_join;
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
                        make_join(join.kind, left.node, right.node, make_and(equalities)));
  for (size_t i = 0; i < values.size(); ++i) {
    if (NamedColumn& merged = result.columns[i]; values[i]->kind != ExprKind::Column) {
      merged = {.name = merged.name,
                .column = projection.add(values[i], merged.name),
                .any_case = merged.matches_any_case()};
    }
  }
  result.node = projection.finish();
  append_columns(result.columns, left.columns, join.left->position);
  append_columns(result.columns, right.columns, join.right->position);
  return result;
}

NodePtr QueryBinder::make_join(Kind kind, NodePtr left, NodePtr right, const ExprPtr& condition) {
  if (kind == Kind::Right) {
    std::swap(left, right);
  }
  const JoinKind join_kind = kind == Kind::Inner  ? JoinKind::Inner
                             : kind == Kind::Full ? JoinKind::Full
                                                  : JoinKind::Left;
  return builder_.node(Join{join_kind, conjuncts_of(condition)},
                       {std::move(left), std::move(right)});
}

}  // namespace crosswind::sql
