#include "optimizer/cost/join_tree.h"

#include "plan/ordering.h"

namespace crosswind {
namespace {

ExprList predicates_of(const JoinStep::Conditions& conditions) {
  ExprList predicates;
  for (const Condition* condition : conditions) {
    predicates.push_back(condition->predicate);
  }
  return predicates;
}

PhysicalJoin join_for(const JoinStep& step, JoinAlgorithm algorithm, Side build,
                      const JoinGraph& graph) {
  PhysicalJoin join{.kind = step.kind(),
                    .build = build,
                    .residual = predicates_of(step.residual),
                    .algorithm = algorithm};
  for (const JoinStep::Key& key : step.keys) {
    join.keys.push_back(
        {graph.terms[key.left].expression, graph.terms[key.right].expression, key.nulls});
  }
  if (step.non_inner != nullptr) {
    join.mark = step.non_inner->join.mark;
  }
  if (algorithm == JoinAlgorithm::NestedLoops) {
    join.residual = predicates_of(join);
    join.keys.clear();
  }
  return join;
}

// The enforcer of an order.
NodePtr sorted_on(const Expr& column, const NodePtr& input) {
  return ascending_columns(*input).contains(column.column)
             ? input
             : make_node(Sort{{{{column.column, column.type}}}}, {input}, input->estimate);
}

}  // namespace

NodePtr make_join_tree(const Goal& goal, const BestPlans& best, SearchSpace& space,
                       Estimator& estimator) {
  const RelationSet& set = goal.set;
  if (set.size() == 1) {
    return space.sizes.estimates.node_of(set.lowest());
  }
  const auto& [left, right, method, cost] = best.at(goal);
  std::array<Goal, 2> goals{{{left, method.left}, {right, method.right}}};
  JoinPair pair = *space.graph.pair(left, right);
  const bool turns = pair.kind() == JoinKind::Inner && method.build == Side::Left;
  if (turns) {
    std::swap(pair.left, pair.right);
    std::swap(goals[0], goals[1]);
  }
  JoinStep step = space.graph.step(pair);
  std::rotate(step.keys.begin(), step.keys.begin() + method.key,
              step.keys.begin() + std::min<size_t>(method.key + 1, step.keys.size()));
  PhysicalJoin join =
      join_for(step, method.algorithm, turns ? Side::Right : method.build, space.graph);
  if (goal.property != kNoProperty && space.distributions) {
    const bool hashes = method.movement == Movement::Kind::Hash;
    join.movement = {method.movement,
                     hashes ? space.distributions->key_for(goal.property, step) : 0};
  }
  std::vector inputs{make_join_tree(goals[0], best, space, estimator),
                     make_join_tree(goals[1], best, space, estimator)};
  // A Sort would gather the rows of all workers, so there the join is left to order them itself.
  if (method.algorithm == JoinAlgorithm::Merge && !space.distributions) {
    inputs = {sorted_on(*join.keys[0].left, inputs[0]), sorted_on(*join.keys[0].right, inputs[1])};
  }
  const Estimate estimate{space.sizes.output(set).rows};
  if (step.filters.empty()) {
    return make_node(std::move(join), std::move(inputs), estimate);
  }
  // The set's estimate counts the filters in, so the join below them needs one of its own.
  const Estimate unfiltered{estimator.rows(make_node(step.non_inner->join, inputs))};
  return make_node(Filter{predicates_of(step.filters)},
                   {make_node(std::move(join), std::move(inputs), unfiltered)}, estimate);
}

}  // namespace crosswind
