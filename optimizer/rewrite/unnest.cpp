// Removes dependent joins, after Neumann and Kemper, "Unnesting Arbitrary Queries" (2015), and
// from the outermost inward as in Neumann, "Improving Unnesting of Complex Queries" (2025).
//
//   select (select sum(y) from t where t.k < o.k) from o
//
// The subquery is evaluated for all values of o.k at once. With D the different values of o.k,
//
//   o  left join  (select D.k, sum(y) from t, D where t.k < D.k group by D.k)  on o.k = D.k
//
// where the last `=` lets NULL equal NULL. We say that D.k binds o.k. Two cheaper cases come first:
// correlated predicates that can simply be lifted into the join need no binding, and had the
// predicate been t.k = o.k, then t.k itself would bind o.k, with no D.
#include <algorithm>
#include <utility>

#include "optimizer/rewrite/decorrelate.h"
#include "optimizer/rewrite/expressions.h"

namespace crosswind::rewrite {
namespace {

class Unnesting {
 public:
  explicit Unnesting(Context& context) : context_(context), analysis_(context.analysis) {}

  // The node is uncorrelated as a whole, so all free columns of a right input are its left's.
  NodePtr unnest(const NodePtr& node) {
    if (!is_dependent(node, analysis_)) {
      return map_inputs(node, [&](const NodePtr& input) { return unnest(input); });
    }
    Join join = *node->as<Join>();
    ExprList above = join.kind == JoinKind::Inner ? std::exchange(join.predicates, {}) : ExprList{};
    return make_filter(unnest_join(std::move(join), unnest(node->inputs[0]), node->inputs[1]),
                       std::move(above));
  }

 private:
  static bool keeps_every_pair(const Join& join, const NodePtr& right) {
    return passes_on_right(join.kind) && join.predicates.empty() &&
           (join.kind == JoinKind::Inner || gives_one_row(right));
  }

  // Above the join a Map sees the outer columns, and only rows that it was meant to see.
  bool can_run_above(const Join& join, const NodePtr& right) {
    const ColumnSet& below = analysis_.outputs(right->inputs[0]);
    const auto pads_alike = [&](const Map::Output& output) {
      return propagates_nulls(output.expression, below) &&
             !columns_of(join.predicates).contains(output.column.id);
    };
    return keeps_every_pair(join, right) ||
           (passes_on_right(join.kind) &&
            std::ranges::all_of(right->as<Map>()->columns, pads_alike));
  }

  // EXISTS asks only whether there is a row.
  static bool ignores_limit(const Join& join, const Limit& limit) {
    return !passes_on_right(join.kind) && join.predicates.empty() &&
           !(join.mark && join.mark->test) && limit.offset == 0 && limit.count != 0;
  }

  NodePtr unnest_join(Join join, const NodePtr& left, const NodePtr& right) {
    ExprList predicates;
    if (const NodePtr rest = lift_predicates(right, predicates, analysis_)) {
      append(join.predicates, predicates);
      return make_node(std::move(join), {left, unnest(rest)});
    }
    if (right->as<Map>() && can_run_above(join, right)) {
      return make_node(right->op, {unnest_join(std::move(join), left, right->inputs[0])});
    }
    if (right->as<Limit>() && ignores_limit(join, *right->as<Limit>())) {
      return unnest_join(std::move(join), left, right->inputs[0]);
    }
    Domain domain(context_, left, right);
    if (right->as<Aggregate>() && gives_one_row(right) && keeps_every_pair(join, right)) {
      return unnest(add_aggregate_to_left(right, domain, context_));
    }
    const Renamed bound = decorrelate(right, domain, context_);
    append(join.predicates, domain.same_values(analysis_.free_columns(right), {}, bound.columns));
    return make_node(std::move(join), {domain.left(), unnest(bound.node)});
  }

  Context& context_;
  PlanAnalysis& analysis_;
};

}  // namespace

void unnest_subqueries(Context& context) {
  Unnesting unnesting(context);
  Plan& plan = context.plan;
  plan.root = unnesting.unnest(plan.root);
  // This includes those that are appended meanwhile.
  for (size_t i = 0; i < plan.shared.size(); ++i) {
    NodePtr unnested = unnesting.unnest(NodePtr(plan.shared[i]));
    plan.shared[i] = std::move(unnested);
  }
}

}  // namespace crosswind::rewrite
