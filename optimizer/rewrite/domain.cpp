#include "optimizer/rewrite/domain.h"

#include <algorithm>

#include "optimizer/rewrite/expressions.h"

namespace crosswind::rewrite {
namespace {

// How many times too large a domain may be, if that saves materializing the left input.
constexpr double kMaxExcess = 2;

// The lowest node that has all of the columns, with every value that they have at the top.
const NodePtr& owner_of(const ColumnSet& columns, const NodePtr& node, PlanAnalysis& analysis) {
  for (size_t i = 0; i < node->inputs.size(); ++i) {
    const bool padded = as_join(node, JoinKind::Full) || (i > 0 && !as_join(node, JoinKind::Inner));
    if (!padded && analysis.outputs(node->inputs[i]).contains_all(columns)) {
      return owner_of(columns, node->inputs[i], analysis);
    }
  }
  return node;
}

}  // namespace

bool correlated_part_can_fail(const NodePtr& node, PlanAnalysis& analysis) {
  return !analysis.free_columns(node).empty() &&
         (can_fail(node->op) || std::ranges::any_of(node->inputs, [&](const NodePtr& input) {
            return correlated_part_can_fail(input, analysis);
          }));
}

Domain::Domain(Context& context, NodePtr left, const NodePtr& right)
    : context_(context),
      left_(std::move(left)),
      columns_(outputs_among(left_, context.analysis.free_columns(right))),
      exact_(correlated_part_can_fail(right, context.analysis)) {}

NodePtr Domain::choose_source() {
  const ColumnSet columns(columns_);
  const NodePtr owner = owner_of(columns, left_, context_.analysis);
  const auto values_in = [&](const NodePtr& node) {
    return context_.estimator.distinct(node, columns.ids());
  };
  if (owner->inputs.empty() &&
      (owner == left_ || (!exact_ && values_in(owner) <= kMaxExcess * values_in(left_)))) {
    return owner;
  }
  left_ = share(left_, context_.plan);
  return left_;
}

Renamed Domain::read(const ColumnSet& columns) {
  if (!source_) {
    source_ = choose_source();
  }
  const Renamed copy = duplicate(source_, context_.plan.names);
  Renamed values;
  Aggregate distinct;
  for (const ColumnRef column : among(columns)) {
    distinct.keys.push_back(copy.columns(column));
    values.columns.add(column.id, copy.columns(column.id));
  }
  values.node = make_node(std::move(distinct), {copy.node});
  return values;
}

ExprList Domain::same_values(const ColumnSet& columns, const Renaming& outer,
                             const Renaming& inner) const {
  ExprList predicates;
  for (const ColumnRef column : among(columns)) {
    predicates.push_back(make_not_distinct(outer(column), inner(column)));
  }
  return predicates;
}

std::vector<ColumnRef> Domain::among(const ColumnSet& columns) const {
  std::vector<ColumnRef> chosen = columns_;
  std::erase_if(chosen, [&](ColumnRef column) { return !columns.contains(column.id); });
  return chosen;
}

}  // namespace crosswind::rewrite
