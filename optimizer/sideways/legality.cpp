#include "optimizer/sideways/legality.h"

#include <algorithm>
#include <ranges>

#include "plan/column_set.h"

namespace crosswind {
namespace {

// The part of a sub-plan that filters can enter, and how a value travels in it.
class Reach {
 public:
  struct Found {
    NodePtr scan;
    ColumnRef column;
    bool grouped = false;
  };

  Reach(const NodePtr& root, bool enters_unions, bool grouped = false)
      : enters_unions_(enters_unions) {
    enter(root, grouped);
  }

  std::vector<ScanKeys> scans_with(const ExprList& keys) const {
    std::vector<ScanKeys> scans;
    for (size_t key = 0; key < keys.size(); ++key) {
      if (!keys[key] || keys[key]->kind != ExprKind::Column) {
        continue;
      }
      for (const auto& [scan, column, grouped] : columns_equal_to(keys[key]->column)) {
        auto entry = std::ranges::find(scans, scan, &ScanKeys::scan);
        if (entry == scans.end()) {
          entry = scans.insert(entry, {.scan = scan, .steady = grouped});
        }
        entry->keys.push_back(key);
        entry->columns.push_back(column);
      }
    }
    return scans;
  }

 private:
  // At most one in each scan.
  std::vector<Found> columns_equal_to(ColumnId start) const {
    ColumnSet equal{start};
    const auto grow = [&](const auto& links) {
      bool grew = false;
      for (const auto& [from, to] : links) {
        if (equal.contains(from) && !equal.contains(to)) {
          equal.insert(to);
          grew = true;
        }
      }
      return grew;
    };
    // Sweeping both ways follows a chain in either direction in one round.
    while (grow(links_) && grow(std::views::reverse(links_))) {
    }
    std::vector<Found> found;
    for (const auto& [scan, grouped] : scans_) {
      const std::vector<TableColumn>& columns = scan->as<Scan>()->columns;
      const auto column = std::ranges::find_if(
          columns, [&](const TableColumn& one) { return equal.contains(one.column.id); });
      if (column != columns.end()) {
        found.push_back({scan, column->column, grouped});
      }
    }
    // A window passes on all columns, but only whole partitions may be dropped below it.
    for (const NodePtr& window : windows_) {
      const std::vector<ColumnRef>& keys = window->as<Window>()->partition;
      const auto key =
          std::ranges::find_if(keys, [&](ColumnRef one) { return equal.contains(one.id); });
      if (key != keys.end()) {
        std::ranges::copy(Reach(window->inputs[0], enters_unions_, true).columns_equal_to(key->id),
                          std::back_inserter(found));
      }
    }
    return found;
  }

  // `grouped` says that accumulators above depend on getting each group whole or not at all.
  void enter(const NodePtr& node, bool grouped) {
    if (node->as<Scan>() != nullptr) {
      scans_.emplace_back(node, grouped);
    } else if (const auto* join = node->as<PhysicalJoin>()) {
      enter_join(*join, node->inputs, grouped);
    } else if (const auto* map = node->as<Map>()) {
      for (const auto& [column, expression] : map->columns) {
        if (expression->kind == ExprKind::Column) {
          equate(column.id, expression->column);
        }
      }
      enter(node->inputs[0], grouped);
    } else if (const auto* aggregate = node->as<Aggregate>()) {
      // It passes on only its keys, so a filter can enter it by nothing else. Nothing can fail on
      // the groups of a partial one.
      enter(node->inputs[0], grouped || (!aggregate->outputs.empty() && !aggregate->partial));
    } else if (const auto* all = node->as<UnionAll>();
               all != nullptr && enters_unions_ && !grouped) {
      // Below a grouping, one input might apply the filter and another not.
      enter_union(*all, node->inputs);
    } else if (node->as<Window>() != nullptr) {
      windows_.push_back(node);
    } else if (treats_rows_apart(*node)) {
      enter(node->inputs[0], grouped);
    }
  }

  // Dropping rows from a padded, anti-joined or marking input would change other rows.
  void enter_join(const PhysicalJoin& join, const std::vector<NodePtr>& inputs, bool grouped) {
    if (join.kind == JoinKind::Full) {
      return;
    }
    enter(inputs[0], grouped);
    if (join.kind != JoinKind::Inner && join.kind != JoinKind::Semi) {
      return;
    }
    enter(inputs[1], grouped);
    for (const JoinKey& key : join.keys | std::views::take(kMostFilterKeys)) {
      if (key.left->kind == ExprKind::Column && key.right->kind == ExprKind::Column) {
        equate(key.left->column, key.right->column);
      }
    }
  }

  // Downwards only: two columns may be equal in one input and differ in the next.
  void enter_union(const UnionAll& all, const std::vector<NodePtr>& inputs) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      for (size_t c = 0; c < all.columns.size(); ++c) {
        links_.emplace_back(all.columns[c].id, all.sources[i][c]);
      }
      enter(inputs[i], false);
    }
  }

  // A limit would let other rows move up, and a shared sub-plan has other readers.
  static bool treats_rows_apart(const Node& node) {
    const auto* sort = node.as<Sort>();
    return node.as<Filter>() != nullptr || node.as<Fetch>() != nullptr ||
           (sort != nullptr && !sort->limit);
  }

  void equate(ColumnId a, ColumnId b) {
    links_.emplace_back(a, b);
    links_.emplace_back(b, a);
  }

  bool enters_unions_;
  std::vector<std::pair<ColumnId, ColumnId>> links_;  // A filter on the first holds for the second.
  std::vector<std::pair<NodePtr, bool>> scans_;       // And whether each is grouped.
  std::vector<NodePtr> windows_;
};

}  // namespace

bool drops_unmatched_rows(JoinKind kind, Side input) {
  return kind == JoinKind::Inner || kind == JoinKind::Semi ||
         (kind != JoinKind::Full && input == Side::Right);
}

ExprList filterable_keys(const PhysicalJoin& join, Side input) {
  ExprList keys;
  for (const auto& [left, right, nulls] : join.keys | std::views::take(kMostFilterKeys)) {
    keys.push_back(nulls != NullMatch::Never ? nullptr : input == Side::Left ? left : right);
  }
  return keys;
}

std::vector<ScanKeys> filter_targets(const NodePtr& sub_plan, const ExprList& keys) {
  return Reach(sub_plan, true).scans_with(keys);
}

// One input of a union holds only some of the values.
std::vector<ScanKeys> filter_sources(const NodePtr& sub_plan, const ExprList& keys) {
  return Reach(sub_plan, false).scans_with(keys);
}

}  // namespace crosswind
