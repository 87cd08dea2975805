#include "sql/bind/grouping_sets.h"

#include <algorithm>
#include <ranges>

#include "plan/partial_aggregates.h"
#include "sql/bind/operand.h"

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

}  // namespace

NodePtr GroupingSets::group(NodePtr input, Aggregate aggregate, PlanBuilder& builder) const {
  const bool shares_keys = !aggregate.keys.empty();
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

  Values sets{.rows = std::vector<std::vector<Value>>(count)};
  aggregate.keys.push_back(builder.column("set", kInteger));
  add_column(sets, aggregate.keys.back(), [](size_t set) { return set; });
  for (const Mask& mask : masks) {
    aggregate.keys.push_back(mask.column);
    add_column(sets, mask.column, [&](size_t set) { return mask.values[set]; });
  }
  Map blanked;
  for (const Key& key : keys) {
    add_key(finest, key.input);
    aggregate.keys.push_back(key.output);
    const ExprPtr kept = add_column(sets, builder.column("has_key", kBoolean),
                                    [&](size_t set) { return key.in_set[set]; });
    blanked.columns.push_back(
        {key.output, make_case({kept, make_column(key.input), null_constant(key.input.type)})});
  }

  const auto is_total = [&](size_t set) {
    return !shares_keys &&
           std::ranges::none_of(keys, [&](const Key& key) { return key.in_set[set]; });
  };
  Operator blanking = std::move(blanked);
  Operator merging = std::move(aggregate);
  NodePtr groups = builder.node(std::move(finest), {arguments.finish()});
  ExprPtr wanted = make_and({});
  if (std::ranges::any_of(std::views::iota(size_t{0}, count), is_total)) {
    const ColumnRef is_group = builder.column("is_group", kBoolean);
    groups = with_row_of_nulls(groups, is_group, {&blanking, &merging}, builder);
    wanted = make_or(
        {make_column(is_group), add_column(sets, builder.column("is_total", kBoolean), is_total)});
  }
  const NodePtr copies = builder.node(Join{JoinKind::Inner, conjuncts_of(wanted)},
                                      {groups, builder.node(std::move(sets))});
  const NodePtr merged =
      builder.node(std::move(merging), {builder.node(std::move(blanking), {copies})});
  return builder.map(merged, std::move(finish));
}

}  // namespace crosswind::sql
