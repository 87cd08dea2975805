#include "plan/group_join.h"

#include "plan/ordering.h"

namespace crosswind {
namespace {

const Node& first_below(const Node& grouping) {
  const Node* node = grouping.inputs[0].get();
  while (works_row_by_row(*node)) {
    node = node->inputs[0].get();
  }
  return *node;
}

const NodePtr& built_by(const Node& join) {
  return join.inputs[join.as<PhysicalJoin>()->build == Side::Left ? 0 : 1];
}

// Each column of the join's rows that the built row holds, and as which of its own.
std::map<ColumnId, ColumnId> held_by_built_row(const Node& node) {
  std::map<ColumnId, ColumnId> held;
  for (const ColumnRef column : output_columns(*built_by(node))) {
    held[column.id] = column.id;
  }
  const PhysicalJoin& join = *node.as<PhysicalJoin>();
  for (const JoinKey& key : join.keys) {
    if (join.kind == JoinKind::Inner && has_identical_sides(key)) {
      held.emplace(key.left->column, key.right->column);
      held.emplace(key.right->column, key.left->column);
    }
  }
  return held;
}

}  // namespace

bool works_row_by_row(const Node& node) {
  return node.as<Filter>() != nullptr || node.as<Map>() != nullptr || node.as<Fetch>() != nullptr;
}

std::optional<std::string_view> obstacle_to_group_join(const Node& grouping,
                                                       PlanAnalysis& analysis) {
  const Node& below = first_below(grouping);
  const auto* join = below.as<PhysicalJoin>();
  if (join == nullptr) {
    return below.as<Exchange>() ? "its rows come from other workers, not from a join"
                                : "its input is not a join";
  }
  if (join->kind != JoinKind::Inner &&
      (join->kind != JoinKind::Left || join->build != Side::Left)) {
    return "the join below it is neither inner, nor a left join that builds its left input";
  }
  const Properties& rows = analysis.properties(grouping.inputs[0]);
  const NodePtr& built = built_by(below);
  const ColumnSet keys(grouping.as<Aggregate>()->keys);
  if (!rows.closure(analysis.outputs(built)).contains_all(keys)) {
    return "its keys do not all follow from the input that the join below it builds";
  }
  if (!analysis.properties(built).unique_on(rows.closure(keys) & analysis.outputs(built))) {
    return "its keys are not known to be unique in the input that the join below it builds";
  }
  return std::nullopt;
}

GroupJoinParts::GroupJoinParts(const Node& grouping)
    : join(first_below(grouping)), built(*built_by(join)) {
  const Aggregate& aggregate = *grouping.as<Aggregate>();
  accumulated = aggregate.outputs;
  for (const ColumnRef key : aggregate.keys) {
    accumulated.push_back({key, Accumulator::Any, make_column(key)});
  }
  const std::map<ColumnId, ColumnId> held = held_by_built_row(join);
  std::erase_if(accumulated, [&](const Aggregate::Output& output) {
    const bool is_held = output.accumulator == Accumulator::Any &&
                         output.argument->kind == ExprKind::Column &&
                         held.contains(output.argument->column);
    if (is_held) {
      from_built_row[output.column.id] = held.at(output.argument->column);
    }
    return is_held;
  });
}

}  // namespace crosswind
