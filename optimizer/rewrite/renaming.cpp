#include "optimizer/rewrite/renaming.h"

#include <algorithm>
#include <utility>

namespace crosswind::rewrite {
namespace {

bool reads_any(const Node& node, const ColumnSet& columns) {
  if (const auto* scan = node.as<SharedScan>()) {
    return std::ranges::any_of(scan->columns,
                               [&](const auto& output) { return columns.contains(output.source); });
  }
  return columns_read(node.op).intersects(columns);
}

// Those that are not inside expressions.
void rename_bare_reads(Operator& op, const Renaming& renaming) {
  if (auto* aggregate = std::get_if<Aggregate>(&op)) {
    for (const ColumnRef key : std::exchange(aggregate->keys, {})) {
      add_key(*aggregate, renaming(key));
    }
  } else if (auto* sort = std::get_if<Sort>(&op)) {
    for (SortKey& key : sort->keys) {
      key.column = renaming(key.column);
    }
  } else if (auto* window = std::get_if<Window>(&op)) {
    for (const ColumnRef key : std::exchange(window->partition, {})) {
      if (std::ranges::count(window->partition, renaming(key)) == 0) {
        window->partition.push_back(renaming(key));
      }
    }
    for (SortKey& key : window->order) {
      key.column = renaming(key.column);
    }
  } else if (auto* inputs = union_sources(op)) {
    for (std::vector<ColumnId>& sources : *inputs) {
      for (ColumnId& source : sources) {
        source = renaming(source);
      }
    }
  } else if (auto* scan = std::get_if<SharedScan>(&op)) {
    for (SharedScan::Output& output : scan->columns) {
      output.source = renaming(output.source);
    }
  }
}

}  // namespace

void Renaming::add(ColumnId from, ColumnId to) {
  sources_.insert(from);
  targets_[from] = to;
}

ColumnId Renaming::operator()(ColumnId column) const {
  while (sources_.contains(column)) {
    column = targets_.at(column);
  }
  return column;
}

ExprPtr Renaming::operator()(const ExprPtr& expr) const {
  return replace_columns(expr, [&](ColumnRef column) {
    return sources_.contains(column.id) ? make_column((*this)(column)) : nullptr;
  });
}

ExprList Renaming::operator()(ExprList exprs) const {
  for (ExprPtr& expr : exprs) {
    expr = (*this)(expr);
  }
  return exprs;
}

NodePtr Renaming::operator()(const NodePtr& node) const {
  if (targets_.empty() || !reads_any(*node, sources_)) {
    return node;
  }
  Operator op = with_expressions(node->op, [&](const ExprPtr& expr) { return (*this)(expr); });
  rename_bare_reads(op, *this);
  return with_operator(node, std::move(op));
}

void rewrite_and_rename(Plan& plan, const std::function<NodePtr(const NodePtr&, Renaming&)>& rule) {
  Renaming renaming;
  rewrite_bottom_up(plan, [&](const NodePtr& node) { return rule(renaming(node), renaming); });
  // One shared sub-plan may have been visited before another that it reads.
  if (plan.shared.size() > 1) {
    rewrite_bottom_up(
        plan, [&](const NodePtr& node) { return node->as<SharedScan>() ? renaming(node) : node; });
  }
  for (ResultColumn& result : plan.result) {
    result.column = renaming(result.column);
  }
}

Renamed duplicate(const NodePtr& node, ColumnNames& names) {
  Renamed copy;
  copy.node = rewrite_bottom_up(node, [&](const NodePtr& original) {
    Operator op = with_columns_made(original->op, [&](ColumnRef column) {
      const ColumnRef fresh = another(column, names);
      copy.columns.add(column.id, fresh.id);
      return fresh;
    });
    return copy.columns(with_operator(original, std::move(op)));
  });
  return copy;
}

NodePtr share(const NodePtr& node, Plan& plan) {
  Renamed moved = duplicate(node, plan.names);
  SharedScan scan{.index = plan.shared.size()};
  for (const ColumnRef column : output_columns(*node)) {
    scan.columns.push_back({column, moved.columns(column.id)});
  }
  plan.shared.push_back(std::move(moved.node));
  return make_node(std::move(scan));
}

}  // namespace crosswind::rewrite
