// Rewrites that sort less.
#include "optimizer/rewrite/editing.h"
#include "optimizer/rewrite/rewrites.h"

namespace crosswind::rewrite {
namespace {

NodePtr without_sorts(const NodePtr& node, bool order_matters) {
  if (const auto* sort = node->as<Sort>(); sort != nullptr && !sort->limit && !order_matters) {
    return without_sorts(node->inputs[0], false);
  }
  // People write row_number() OVER () to number the rows of a sorted subquery.
  const auto* window = node->as<Window>();
  const bool takes_rows_as_they_come = window && window->partition.empty() && window->order.empty();
  const bool input_order_matters = node->as<Limit>() || takes_rows_as_they_come ||
                                   (order_matters && (node->as<Map>() || node->as<Filter>()));
  return map_inputs(
      node, [&](const NodePtr& input) { return without_sorts(input, input_order_matters); });
}

// Columns that are not sort keys are computed afterwards, for the few rows that are left.
NodePtr top_k(const Sort& sort, const NodePtr& input) {
  const auto* map = input->as<Map>();
  if (map == nullptr) {
    return make_node(sort, {input});
  }
  const ColumnSet keys = columns_read(sort);
  std::vector<Map::Output> before;
  std::vector<Map::Output> after;
  for (const Map::Output& output : map->columns) {
    (keys.contains(output.column.id) ? before : after).push_back(output);
  }
  const NodePtr& source = input->inputs[0];
  return make_map(
      before.empty() ? top_k(sort, source) : make_node(sort, {make_map(source, before)}),
      std::move(after));
}

// The input, which is Maps over a Sort, cut to its first rows.
NodePtr first_rows(const NodePtr& input, uint64_t rows) {
  if (input->as<Map>()) {
    return with_inputs(input, {first_rows(input->inputs[0], rows)});
  }
  const Sort& sort = *input->as<Sort>();
  return top_k({sort.keys, std::min(rows, sort.limit.value_or(rows))}, input->inputs[0]);
}

}  // namespace

void remove_needless_sorts(Context& context) {
  Plan& plan = context.plan;
  rewrite_roots(plan, [&](const NodePtr& root) { return without_sorts(root, root == plan.root); });
}

void limit_to_top_k(Context& context) {
  rewrite_bottom_up(context.plan, [&](const NodePtr& node) {
    const auto* limit = node->as<Limit>();
    if (limit == nullptr || !limit->count || *limit->count > UINT64_MAX - limit->offset ||
        !below_maps(node->inputs[0])->as<Sort>()) {
      return node;
    }
    const NodePtr top = first_rows(node->inputs[0], *limit->count + limit->offset);
    return limit->offset == 0 ? top : with_inputs(node, {top});
  });
}

}  // namespace crosswind::rewrite
