#include "plan/ordering.h"

#include "catalog/table_order.h"

namespace crosswind {
namespace {

bool is_among(const ExprPtr& expr, const ColumnSet& columns) {
  return expr->kind == ExprKind::Column && columns.contains(expr->column);
}

ColumnSet ascending_in_join(const PhysicalJoin& join, const Node& node) {
  if (!keeps_probe_order(join.kind, join.build)) {
    return {};
  }
  const bool builds_right = join.build == Side::Right;
  ColumnSet ascending = ascending_columns(*node.inputs[builds_right ? 0 : 1]);
  for (const auto& [left, right, nulls] : join.keys) {
    const ExprPtr& built = builds_right ? right : left;
    if (join.kind == JoinKind::Inner && built->kind == ExprKind::Column &&
        is_among(builds_right ? left : right, ascending)) {
      ascending.insert(built->column);
    }
  }
  return ascending;
}

}  // namespace

ColumnSet ascending_columns(const Node& node) {
  ColumnSet ascending;
  if (const auto* scan = node.as<Scan>()) {
    for (const auto& [column, index] : scan->columns) {
      if (index != TableColumn::kRowId && ascends_in_each_shard(*scan->table, index)) {
        ascending.insert(column.id);
      }
    }
  } else if (const auto* map = node.as<Map>()) {
    ascending = ascending_columns(*node.inputs[0]);
    for (const auto& [column, expression] : map->columns) {
      if (is_among(expression, ascending)) {
        ascending.insert(column.id);
      }
    }
  } else if (const auto* join = node.as<PhysicalJoin>()) {
    ascending = ascending_in_join(*join, node);
  } else if (const auto* sort = node.as<Sort>();
             sort != nullptr && !sort->keys.empty() && !sort->keys[0].descending) {
    ascending.insert(sort->keys[0].column.id);
  } else if (node.as<Filter>() != nullptr || node.as<Fetch>() != nullptr) {
    ascending = ascending_columns(*node.inputs[0]);
  }
  return ascending;
}

bool can_merge_on(const Expr& left, const Expr& right, NullMatch nulls) {
  const auto is_narrow_column = [](const Expr& side) {
    return side.kind == ExprKind::Column && side.type.stored_as_integer() &&
           kBigInt.range().contains(side.type.range());
  };
  return nulls == NullMatch::Never && is_narrow_column(left) && is_narrow_column(right) &&
         left.type.scale == right.type.scale;
}

}  // namespace crosswind
