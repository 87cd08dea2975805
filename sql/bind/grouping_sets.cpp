#include "sql/bind/grouping_sets.h"

#include <algorithm>
#include <ranges>

#include "plan/partial_aggregates.h"
#include "sql/bind/aggregate_call.h"

namespace crosswind::sql {
namespace {

// Adds a column to the table of sets.
template <class ValueOf>
ExprPtr add_column(Values& sets, ColumnRef column, ValueOf value_of) {
  sets.columns.push_back(column);
  for (size_t set = 0; set < sets.rows.size(); ++set) {
    sets.rows[set].push_back(Value::of(column.type, value_of(set)));
  }
  return make_column(column);
}

void add_key(Aggregate& aggregate, ColumnRef key) {
  if (!contains(aggregate.keys, key.id)) {
    aggregate.keys.push_back(key);
  }
}

// A set of no keys has its group even if there are no rows, so it gets one more: a row of NULLs,
// which every accumulator ignores. The readers are made to read the result's columns.
NodePtr with_row_of_nulls(const NodePtr& groups, ColumnRef is_group,
                          std::initializer_list<Operator*> readers, PlanBuilder& builder) {
  Projection real(builder, groups);
  Projection nulls(builder, builder.one_row());
  UnionAll all{.sources = {{}, {}}};
  const auto add = [&](ColumnRef column, const ExprPtr& value) {
    all.columns.push_back(column);
    all.sources[0].push_back(real.add(value, builder.name_of(column.id)).id);
    all.sources[1].push_back(nulls.add(null_constant(column.type), "null").id);
  };
  for (const ColumnRef column : output_columns(*groups)) {
    add(builder.column(builder.name_of(column.id), column.type), make_column(column));
  }
  add(is_group, make_constant(Value::boolean(true)));
  const auto united = [&](ColumnRef column) {
    const size_t index = std::ranges::find(all.sources[0], column.id) - all.sources[0].begin();
    return index < all.columns.size() ? make_column(all.columns[index]) : nullptr;
  };
  for (Operator* reader : readers) {
    *reader = with_expressions(*reader,
                               [&](const ExprPtr& expr) { return replace_columns(expr, united); });
  }
  return builder.node(std::move(all), {real.finish(), nulls.finish()});
}

// The table of sets, and what is computed from it.
struct SetTable {
  Values sets;
  Map blanking;
  ExprPtr is_total;  // Null if every set has a key.
};

// Adds the keys that tell the copies' groups apart to those that all sets share.
SetTable table_of(const GroupingSets& all, std::vector<ColumnRef>& group_keys,
                  PlanBuilder& builder) {
  const bool shares_keys = !group_keys.empty();
  SetTable table{{.rows = std::vector<std::vector<Value>>(all.count)}};
  group_keys.push_back(builder.column("set", kInteger));
  add_column(table.sets, group_keys.back(), [](size_t set) { return set; });
  for (const GroupingSets::Mask& mask : all.masks) {
    group_keys.push_back(mask.column);
    add_column(table.sets, mask.column, [&](size_t set) { return mask.values[set]; });
  }
  for (const GroupingSets::Key& key : all.keys) {
    group_keys.push_back(key.output);
    const ExprPtr kept = add_column(table.sets, builder.column("has_key", kBoolean),
                                    [&](size_t set) { return key.in_set[set]; });
    table.blanking.columns.push_back({key.output, only_where(kept, make_column(key.input))});
  }
  const auto is_total = [&](size_t set) {
    return !shares_keys &&
           std::ranges::none_of(all.keys, [&](const auto& key) { return key.in_set[set]; });
  };
  if (std::ranges::any_of(std::views::iota(size_t{0}, all.count), is_total)) {
    table.is_total = add_column(table.sets, builder.column("is_total", kBoolean), is_total);
  }
  return table;
}

}  // namespace

NodePtr GroupingSets::group(NodePtr input, Aggregate aggregate, PlanBuilder& builder) const {
  Aggregate finest{aggregate.keys};
  Map finish;
  Projection arguments(builder, std::move(input));
  for (Aggregate::Output& output : std::exchange(aggregate.outputs, {})) {
    if (output.distinct) {
      const ColumnRef argument = arguments.add(output.argument, "argument");
      add_key(finest, argument);
      aggregate.outputs.push_back({output.column, output.accumulator, make_column(argument), true});
    } else {
      split_output(output, finest, aggregate, finish.columns, builder.names());
    }
  }
  for (const Key& key : keys) {
    add_key(finest, key.input);
  }

  SetTable table = table_of(*this, aggregate.keys, builder);
  Operator blanking = std::move(table.blanking);
  Operator merging = std::move(aggregate);
  NodePtr groups = builder.node(std::move(finest), {arguments.finish()});
  ExprPtr wanted = make_and({});
  if (table.is_total) {
    const ColumnRef is_group = builder.column("is_group", kBoolean);
    groups = with_row_of_nulls(groups, is_group, {&blanking, &merging}, builder);
    wanted = make_or({make_column(is_group), table.is_total});
  }
  const NodePtr copies = builder.node(Join{JoinKind::Inner, conjuncts_of(wanted)},
                                      {groups, builder.node(std::move(table.sets))});
  const NodePtr merged =
      builder.node(std::move(merging), {builder.node(std::move(blanking), {copies})});
  return builder.map(merged, std::move(finish));
}

// If there are no rows, an outer join gives each set of no keys one, in which no argument has a
// value.
NodePtr GroupingSets::copy_rows(NodePtr input, std::vector<ColumnRef>& group_keys,
                                const std::vector<ExprPtr*>& arguments,
                                PlanBuilder& builder) const {
  SetTable table = table_of(*this, group_keys, builder);
  const NodePtr sets = builder.node(std::move(table.sets));
  if (!table.is_total) {
    return builder.map(builder.node(Join(), {std::move(input), sets}), std::move(table.blanking));
  }
  Projection marked(builder, std::move(input));
  const ExprPtr is_row = make_column(marked.add(make_constant(Value::boolean(true)), "is_row"));
  for (ExprPtr* argument : arguments) {
    *argument = only_where(is_row, *argument);
  }
  const NodePtr copies = builder.node(Join{JoinKind::Left}, {sets, marked.finish()});
  return builder.map(builder.filter(copies, make_or({is_row, table.is_total})),
                     std::move(table.blanking));
}

}  // namespace crosswind::sql
