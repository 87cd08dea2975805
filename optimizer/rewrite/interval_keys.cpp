// SQL groups and sorts intervals by their length, so '1 day' ties with '24 hours'. Operators see
// the stored integers, which tell the two apart. So each key becomes its length:
//
//   select d, count(*) from t group by d
//   select min(d), count(*) from t group by length of d
//
// Comparisons need nothing here: the binder has written them in lengths.
#include <algorithm>

#include "optimizer/rewrite/renaming.h"
#include "optimizer/rewrite/rewrites.h"

namespace crosswind::rewrite {
namespace {

ExprPtr length_of(const ExprPtr& interval) { return make_call("$length", {interval}); }

NodePtr with_lengths_as_keys(const NodePtr& node, Renaming& renaming, ColumnNames& names) {
  if (!node->as<Aggregate>() && !node->as<Sort>() && !node->as<Window>()) {
    return node;
  }
  std::vector<Map::Output> lengths;
  const auto replace = [&](ColumnRef& key) {
    if (key.type == kInterval) {
      const ExprPtr length = length_of(make_column(key));
      key = names.add("length", length->type);
      lengths.push_back({key, length});
    }
  };
  bool counts_intervals = false;
  Operator op = node->op;
  if (auto* aggregate = std::get_if<Aggregate>(&op)) {
    for (Aggregate::Output& output : aggregate->outputs) {
      if (output.distinct && output.argument->type == kInterval) {
        output.argument = length_of(output.argument);
        counts_intervals = true;
      }
    }
    for (ColumnRef& key : aggregate->keys) {
      if (key.type == kInterval) {
        const ColumnRef shown = another(key, names);
        aggregate->outputs.push_back({shown, Accumulator::Min, make_column(key)});
        renaming.add(key.id, shown.id);
        replace(key);
      }
    }
  } else if (auto* window = std::get_if<Window>(&op)) {
    std::ranges::for_each(window->partition, replace);
    std::ranges::for_each(window->order, replace, &SortKey::column);
  } else {
    std::ranges::for_each(std::get<Sort>(op).keys, replace, &SortKey::column);
  }
  return lengths.empty() && !counts_intervals
             ? node
             : make_node(std::move(op), {make_map(node->inputs[0], std::move(lengths))});
}

}  // namespace

void key_intervals_by_length(Context& context) {
  rewrite_and_rename(context.plan, [&](const NodePtr& node, Renaming& renaming) {
    return with_lengths_as_keys(node, renaming, context.plan.names);
  });
}

}  // namespace crosswind::rewrite
