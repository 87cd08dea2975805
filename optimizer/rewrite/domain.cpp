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

// Whether each row of its first input comes out.
bool keeps_left_rows(const NodePtr& node) {
  return node->as<Map>() || as_join(node, JoinKind::Left) || as_join(node, JoinKind::Single) ||
         as_join(node, JoinKind::Mark);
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

NodePtr Domain::with_source(const NodePtr& node) {
  const ColumnSet columns(columns_);
  // Looking past the subqueries before this one lets them all share one source.
  if (keeps_left_rows(node) && context_.analysis.outputs(node->inputs[0]).contains_all(columns)) {
    std::vector<NodePtr> inputs = node->inputs;
    inputs[0] = with_source(inputs[0]);
    return with_inputs(node, std::move(inputs));
  }
  source_ = owner_of(columns, node, context_.analysis);
  const auto values_in = [&](const NodePtr& relation) {
    return context_.estimator.distinct(relation, columns.ids());
  };
  if (source_->inputs.empty() &&
      (source_ == node || (!exact_ && values_in(source_) <= kMaxExcess * values_in(node)))) {
    return node;
  }
  source_ = share(node, context_.plan);
  return source_;
}

Renamed Domain::read(const ColumnSet& columns) {
  if (!source_) {
    left_ = with_source(left_);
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
