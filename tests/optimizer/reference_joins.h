// Joins as nested loops over small integers, straight from their definitions. It shares no code
// with the executors, and tells whether a reordered plan still means the same.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "core/error.h"
#include "plan/plan.h"

namespace crosswind::testing {

using Cell = std::optional<int>;
using Row = std::map<ColumnId, int>;  // Without its NULLs.

struct SecondMatch {};  // Thrown by a single join.

inline Cell either(Cell a, Cell b) { return a == 1 || b == 1 ? 1 : (a && b ? Cell(0) : Cell()); }

inline Cell value_of(const ExprPtr& expr, const Row& row) {
  if (expr->kind == ExprKind::Column) {
    return row.contains(expr->column) ? row.at(expr->column) : Cell();
  }
  if (expr->kind == ExprKind::Constant) {
    return static_cast<int>(expr->constant.as_integer());
  }
  const Cell a = value_of(expr->children[0], row);
  const Cell b = expr->children.size() > 1 ? value_of(expr->children[1], row) : Cell();
  switch (expr->kind) {
    case ExprKind::Cast:
      return a;
    case ExprKind::IsNull:
      return !a;
    case ExprKind::Coalesce:
      return a ? a : b;
    case ExprKind::Or:
      return either(a, b);
    case ExprKind::Arithmetic:
      return a && b ? *a + *b : Cell();
    default:
      ensure(expr->kind == ExprKind::Compare, "the reference lacks an expression");
  }
  if (expr->comparison == Comparison::NotDistinct) {
    return a == b;
  }
  return a && b ? Cell(expr->comparison == Comparison::Equal ? *a == *b : *a <= *b) : Cell();
}

inline bool passes(const ExprList& predicates, const Row& row) {
  return std::ranges::all_of(predicates, [&](const auto& one) { return value_of(one, row) == 1; });
}

inline std::vector<Row> join_rows(const Join& join, const std::vector<Row>& left,
                                  const std::vector<Row>& right) {
  using enum JoinKind;
  std::vector<Row> output;
  std::vector<bool> right_matched(right.size());
  for (Row row : left) {
    size_t matches = 0;
    Cell mark = 0;
    for (size_t i = 0; i < right.size(); ++i) {
      Row pair = row;
      pair.insert(right[i].begin(), right[i].end());
      if (passes(join.predicates, pair)) {
        ++matches;
        right_matched[i] = true;
        mark = either(mark, join.mark && join.mark->test ? value_of(join.mark->test, pair) : 1);
        if (passes_on_right(join.kind)) {
          output.push_back(std::move(pair));
        }
      }
    }
    if (join.kind == Single && matches > 1) {
      throw SecondMatch{};
    }
    if (join.kind == Mark && mark) {
      row[join.mark->column.id] = *mark;
    }
    if (join.kind == Mark || (join.kind != Inner && (join.kind == Semi) == (matches > 0))) {
      output.push_back(std::move(row));
    }
  }
  for (size_t i = 0; i < right.size(); ++i) {
    if (join.kind == Full && !right_matched[i]) {
      output.push_back(right[i]);
    }
  }
  return output;
}

// Sorted.
inline std::vector<Row> reference_rows(const NodePtr& node) {
  std::vector<Row> rows;
  if (const auto* values = node->as<Values>()) {
    for (const std::vector<Value>& cells : values->rows) {
      Row& row = rows.emplace_back();
      for (size_t i = 0; i < cells.size(); ++i) {
        if (!cells[i].is_null()) {
          row[values->columns[i].id] = static_cast<int>(cells[i].as_integer());
        }
      }
    }
  } else if (const auto* filter = node->as<Filter>()) {
    rows = reference_rows(node->inputs[0]);
    std::erase_if(rows, [&](const Row& row) { return !passes(filter->predicates, row); });
  } else if (node->as<Sort>()) {
    rows = reference_rows(node->inputs[0]);
  } else {
    const auto* hash = node->as<PhysicalJoin>();
    rows = join_rows(hash ? Join{hash->kind, predicates_of(*hash), hash->mark} : *node->as<Join>(),
                     reference_rows(node->inputs[0]), reference_rows(node->inputs[1]));
  }
  std::ranges::sort(rows);
  return rows;
}

}  // namespace crosswind::testing
