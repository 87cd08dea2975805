#include "plan/ordering.h"

#include "catalog/table_order.h"

namespace crosswind {
namespace {

bool is_among(const ExprPtr& expr, const ColumnSet& columns) {
  return expr->kind == ExprKind::Column && columns.contains(expr->column);
}

ColumnSet ascending_in_join(const PhysicalJoin& join, const Node& node, double longest_mean_run) {
  if (!keeps_probe_order(join.kind, join.build)) {
    return {};
  }
  const bool builds_right = join.build == Side::Right;
  ColumnSet ascending = ascending_columns(*node.inputs[builds_right ? 0 : 1], longest_mean_run);
  for (const auto& [left, right, nulls] : join.keys) {
    const ExprPtr& built = builds_right ? right : left;
    if (join.kind == JoinKind::Inner && built->kind == ExprKind::Column &&
        is_among(builds_right ? left : right, ascending)) {
      ascending.insert(built->column);
    }
  }
  return ascending;
}

bool keeps_order(const Node& node) {
  const auto* exchange = node.as<Exchange>();
  return node.as<Filter>() != nullptr || node.as<Fetch>() != nullptr ||
         (exchange != nullptr && exchange->kind == Exchange::Kind::Split);
}

}  // namespace

bool scans_in_order(const Node& scan, size_t index) {
  const Table& table = *scan.as<Scan>()->table;
  if (index == TableColumn::kRowId || !table.definition.columns[index].type.stored_as_integer()) {
    return false;
  }
  // A run must not go on in another shard, nor on another worker.
  const ExprList& segment_keys = scan.as<Scan>()->segment_keys;
  bool has_whole_runs =
      !segment_keys.empty() || (scan.spread != Spread::Divided && table.shards.empty());
  for (const ExprPtr& key : segment_keys) {
    for_each_column(key, [&](ColumnRef column) { has_whole_runs &= column.id == index; });
  }
  return has_whole_runs && ascends_in_each_shard(table, index);
}

ColumnSet ascending_columns(const Node& node, double longest_mean_run) {
  ColumnSet ascending;
  if (const auto* scan = node.as<Scan>()) {
    const TableVersion& version = *scan->table->version;
    for (const auto& [column, index] : scan->columns) {
      if (scans_in_order(node, index) && static_cast<double>(version.rows()) / longest_mean_run <=
                                             version.statistics(index).distinct_estimate) {
        ascending.insert(column.id);
      }
    }
  } else if (const auto* map = node.as<Map>()) {
    ascending = ascending_columns(*node.inputs[0], longest_mean_run);
    for (const auto& [column, expression] : map->columns) {
      if (is_among(expression, ascending)) {
        ascending.insert(column.id);
      }
    }
  } else if (const auto* join = node.as<PhysicalJoin>()) {
    ascending = ascending_in_join(*join, node, longest_mean_run);
  } else if (const auto* sort = node.as<Sort>();
             sort != nullptr && !sort->keys.empty() && !sort->keys[0].descending) {
    ascending.insert(sort->keys[0].column.id);
  } else if (keeps_order(node)) {
    ascending = ascending_columns(*node.inputs[0], longest_mean_run);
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

bool has_identical_sides(const JoinKey& key) {
  return key.left->kind == ExprKind::Column && key.right->kind == ExprKind::Column &&
         key.left->type == key.right->type && key.left->type.stored_as_integer();
}

}  // namespace crosswind
