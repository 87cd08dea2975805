#include "optimizer/rewrite/first_rows.h"

#include "optimizer/rewrite/expressions.h"
#include "optimizer/rewrite/renaming.h"

namespace crosswind::rewrite {
namespace {

NodePtr keep_best(const std::vector<ColumnRef>& group_keys, const SortKey& key,
                  const NodePtr& input, Plan& plan) {
  const NodePtr rows = share(input, plan);
  const Renamed copy = duplicate(rows, plan.names);
  Aggregate groups;
  ExprList predicates;
  for (const ColumnRef column : group_keys) {
    groups.keys.push_back(copy.columns(column));
    predicates.push_back(make_not_distinct(column, copy.columns(column)));
  }
  const ExprPtr value = make_column(copy.columns(key.column));
  const ColumnRef extreme = another(key.column, plan.names);
  groups.outputs.push_back({extreme, key.descending ? Accumulator::Max : Accumulator::Min, value});
  ExprPtr best = make_column(extreme);
  if (key.nulls_first) {
    const ColumnRef has_null = plan.names.add("has_null", kBoolean);
    groups.outputs.push_back({has_null, Accumulator::Max, make_is_null(value)});
    best = make_case({make_column(has_null), make_constant(Value::null(extreme.type)), best});
  }
  predicates.push_back(make_compare(Comparison::NotDistinct, make_column(key.column), best));
  return make_join(JoinKind::Semi, rows, make_node(std::move(groups), {copy.node}),
                   std::move(predicates));
}

}  // namespace

NodePtr first_row_of_each(const std::vector<ColumnRef>& group_keys, const Sort& order,
                          NodePtr input, Context& context) {
  const Properties& properties = context.analysis.properties(input);
  const std::vector<ColumnRef> columns = output_columns(*input);
  std::vector<SortKey> keys = order.keys;
  for (const ColumnRef column : columns) {
    keys.push_back({column});
  }
  ColumnSet settled = properties.closure(ColumnSet(group_keys));
  for (const SortKey& key : keys) {
    if (!settled.contains(key.column.id)) {
      input = keep_best(group_keys, key, input, context.plan);
      settled = properties.closure(settled | ColumnSet{key.column.id});
    }
  }
  return properties.unique_on(settled) ? input : make_node(Aggregate{columns}, {input});
}

}  // namespace crosswind::rewrite
