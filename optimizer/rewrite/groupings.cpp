// Rewrites that use keys and functional dependencies to make groupings cheaper.
#include <algorithm>
#include <tuple>

#include "optimizer/rewrite/expressions.h"
#include "optimizer/rewrite/renaming.h"
#include "optimizer/rewrite/rewrites.h"
#include "plan/partial_aggregates.h"

namespace crosswind::rewrite {
namespace {

// Grouping before a join pays if it shrinks its input this much, and the join would not have.
constexpr double kMaxGroupShare = 0.5;
constexpr double kMinJoinedShare = 0.5;

const Aggregate* as_grouping(const NodePtr& node) {
  const auto* aggregate = node->as<Aggregate>();
  return aggregate != nullptr && !aggregate->keys.empty() ? aggregate : nullptr;
}

bool counts_rows(const Aggregate::Output& output) {
  return output.accumulator == Accumulator::Count && is_constant(output.argument) &&
         !output.argument->constant.is_null();
}

// The group-join of Moerkotte and Neumann, as two operators:
//
//   select c.id, count(o.id) from c left join o on c.id = o.customer group by c.id
//
// becomes c left join (select customer, count(id) from o group by customer), with 0 for NULL. That
// is right if it gives one row per group. Null if it does not, or does not pay.
NodePtr group_input(const NodePtr& node, size_t side, Context& context) {
  const Aggregate& aggregate = *node->as<Aggregate>();
  const NodePtr& joined = node->inputs[0];
  const NodePtr& input = joined->inputs[side];
  const ColumnSet& columns = context.analysis.outputs(input);
  const bool padded = as_join(joined, JoinKind::Left) != nullptr;
  const bool movable = std::ranges::all_of(aggregate.outputs, [&](const Aggregate::Output& output) {
    return columns.contains_all(columns_of(output.argument)) &&
           (!padded || counts_rows(output) || propagates_nulls(output.argument, columns));
  });
  if (!movable) {
    return nullptr;
  }
  const ColumnSet keys = (ColumnSet(aggregate.keys) | columns_read(joined->op)) & columns;
  Aggregate early{outputs_among(input, keys), aggregate.outputs};
  std::vector<NodePtr> inputs = joined->inputs;
  inputs[side] = make_node(early, {input});
  const auto rows = [&](const NodePtr& estimated) { return context.estimator.rows(estimated); };
  if (keys.empty() ||
      !context.analysis.properties(with_inputs(joined, inputs))
           .unique_on(ColumnSet(aggregate.keys)) ||
      rows(inputs[side]) > kMaxGroupShare * rows(input) ||
      rows(joined) < kMinJoinedShare * rows(input) || can_fail(node->op)) {
    return nullptr;
  }
  std::vector<Map::Output> counts;
  if (padded) {
    counts = restore_counts(early, context.plan.names);
    inputs[side] = make_node(std::move(early), {input});
  }
  // count(*) counts the row of padding.
  for (auto& [column, expression] : counts) {
    if (counts_rows(*std::ranges::find(aggregate.outputs, column, &Aggregate::Output::column))) {
      expression = make_coalesce({expression->children[0], make_count(1)});
    }
  }
  return make_map(with_inputs(joined, std::move(inputs)), std::move(counts));
}

// Keys that determine all the others. Those that cost most to hash get the first chance to go.
ColumnSet essential_keys(std::vector<ColumnRef> keys, const Properties& properties) {
  std::ranges::sort(keys, {}, [](ColumnRef key) {
    return std::tuple(key.type == kVarchar, !key.type.is_integer(), key.id);
  });
  ColumnSet kept(keys);
  for (; !keys.empty() && kept.size() > 1; keys.pop_back()) {
    if (properties.closure(kept - ColumnSet{keys.back().id}).contains(keys.back().id)) {
      kept.erase(keys.back().id);
    }
  }
  return kept;
}

}  // namespace

void group_before_join(Context& context) {
  rewrite_bottom_up(context.plan, [&](const NodePtr& node) {
    if (!as_grouping(node)) {
      return node;
    }
    const bool inner = as_join(node->inputs[0], JoinKind::Inner) != nullptr;
    NodePtr result;
    if (inner || as_join(node->inputs[0], JoinKind::Left)) {
      result = group_input(node, 1, context);
    }
    if (inner && !result) {
      result = group_input(node, 0, context);
    }
    return result ? result : node;
  });
}

void remove_needless_groupings(Context& context) {
  rewrite_bottom_up(context.plan, [&](const NodePtr& node) {
    const Aggregate* aggregate = as_grouping(node);
    if (aggregate == nullptr ||
        !context.analysis.properties(node->inputs[0]).unique_on(ColumnSet(aggregate->keys))) {
      return node;
    }
    std::vector<Map::Output> columns;
    for (const Aggregate::Output& output : aggregate->outputs) {
      columns.push_back({output.column, simplify(of_one_row(output))});
    }
    return make_map(node->inputs[0], std::move(columns));
  });
}

void reduce_group_keys(Context& context) {
  rewrite_and_rename(context.plan, [&](const NodePtr& node, Renaming& renaming) {
    const Aggregate* aggregate = as_grouping(node);
    if (aggregate == nullptr || aggregate->keys.size() == 1) {
      return node;
    }
    const ColumnSet kept =
        essential_keys(aggregate->keys, context.analysis.properties(node->inputs[0]));
    if (kept.size() == aggregate->keys.size()) {
      return node;
    }
    Aggregate reduced{.outputs = aggregate->outputs};
    for (const ColumnRef key : aggregate->keys) {
      if (kept.contains(key.id)) {
        reduced.keys.push_back(key);
      } else {
        const ColumnRef carried = another(key, context.plan.names);
        reduced.outputs.push_back({carried, Accumulator::Any, make_column(key)});
        renaming.add(key.id, carried.id);
      }
    }
    return with_operator(node, std::move(reduced));
  });
}

}  // namespace crosswind::rewrite
