#include "plan/plan.h"

#include <algorithm>

namespace crosswind {
namespace {

// Visits each expression slot of an operator, const or not.
template <class AnyOperator, class Visit>
void visit_expressions(AnyOperator& op, const Visit& visit) {
  const auto visit_all = [&](auto& expressions) {
    for (auto& expression : expressions) {
      visit(expression);
    }
  };
  const auto visit_test = [&](auto& mark) {
    if (mark && mark->test) {
      visit(mark->test);
    }
  };
  if (auto* scan = std::get_if<Scan>(&op)) {
    visit_all(scan->predicates);
  } else if (auto* filter = std::get_if<Filter>(&op)) {
    visit_all(filter->predicates);
  } else if (auto* map = std::get_if<Map>(&op)) {
    for (auto& output : map->columns) {
      visit(output.expression);
    }
  } else if (auto* join = std::get_if<Join>(&op)) {
    visit_all(join->predicates);
    visit_test(join->mark);
  } else if (auto* hash_join = std::get_if<PhysicalJoin>(&op)) {
    for (auto& key : hash_join->keys) {
      visit(key.left);
      visit(key.right);
    }
    visit_all(hash_join->residual);
    visit_test(hash_join->mark);
  } else if (auto* aggregate = std::get_if<Aggregate>(&op)) {
    for (auto& output : aggregate->outputs) {
      visit(output.argument);
    }
  } else if (auto* repeat = std::get_if<Repeat>(&op)) {
    visit(repeat->count);
  } else if (auto* exchange = std::get_if<Exchange>(&op)) {
    visit_all(exchange->keys);
    if (exchange->role.heavy) {
      visit(exchange->role.heavy);
    }
  } else if (auto* window = std::get_if<Window>(&op)) {
    for (auto& output : window->outputs) {
      visit_all(output.arguments);
      for (auto* bound : {&output.frame.start, &output.frame.end}) {
        if (bound->limit) {
          visit(bound->key);
          visit(bound->limit);
        }
      }
    }
  }
}

template <class AnyOperator, class Visit>
void visit_columns_made(AnyOperator& op, const Visit& visit) {
  std::visit(
      [&](auto& typed) {
        if constexpr (requires { typed.columns[0].id; }) {
          for (auto& column : typed.columns) {
            visit(column);
          }
        } else if constexpr (requires { typed.columns; }) {
          for (auto& output : typed.columns) {
            visit(output.column);
          }
        } else if constexpr (requires { typed.outputs; }) {
          for (auto& output : typed.outputs) {
            visit(output.column);
          }
        } else if constexpr (requires { typed.mark; }) {
          if (typed.mark) {
            visit(typed.mark->column);
          }
        } else if constexpr (requires { typed.number; }) {
          visit(typed.number);
        }
      },
      op);
}

void visit_columns(const Expr& expr, const std::function<void(ColumnId)>& visit) {
  if (expr.kind == ExprKind::Column) {
    visit(expr.column);
  }
  for (const ExprPtr& child : expr.children) {
    visit_columns(*child, visit);
  }
}

void append_outputs(const Node& node, std::vector<ColumnRef>& columns) {
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (passes_on(node.op, i)) {
      append_outputs(*node.inputs[i], columns);
    }
  }
  if (const auto* aggregate = node.as<Aggregate>()) {
    columns.insert(columns.end(), aggregate->keys.begin(), aggregate->keys.end());
  }
  for_each_column_made(node.op, [&](ColumnRef column) { columns.push_back(column); });
}

}  // namespace

std::vector<ColumnRef> output_columns(const Node& node) {
  std::vector<ColumnRef> columns;
  append_outputs(node, columns);
  return columns;
}

void for_each_column_read(const Operator& op, const std::function<void(ColumnId)>& visit) {
  visit_expressions(op, [&](const ExprPtr& expression) { visit_columns(*expression, visit); });
  if (const auto* scan = std::get_if<Scan>(&op)) {
    for (const JoinFilterTarget& filter : scan->join_filters) {
      std::ranges::for_each(filter.columns, visit);
    }
  } else if (const auto* aggregate = std::get_if<Aggregate>(&op)) {
    for (const ColumnRef& key : aggregate->keys) {
      visit(key.id);
    }
  } else if (const auto* sort = std::get_if<Sort>(&op)) {
    for (const SortKey& key : sort->keys) {
      visit(key.column.id);
    }
  } else if (const auto* window = std::get_if<Window>(&op)) {
    for (const ColumnRef& key : window->partition) {
      visit(key.id);
    }
    for (const SortKey& key : window->order) {
      visit(key.column.id);
    }
  } else if (const auto* inputs = union_sources(op)) {
    for (const std::vector<ColumnId>& sources : *inputs) {
      for (const ColumnId source : sources) {
        visit(source);
      }
    }
  } else if (const auto* fetch = std::get_if<Fetch>(&op)) {
    visit(fetch->row_id.id);
  } else if (const auto* exchange = std::get_if<Exchange>(&op)) {
    for (const SortKey& key : exchange->order) {
      visit(key.column.id);
    }
  }
}

void for_each_column_made(const Operator& op, const std::function<void(ColumnRef)>& visit) {
  visit_columns_made(op, visit);
}

Operator with_columns_made(Operator op, const std::function<ColumnRef(ColumnRef)>& replacement) {
  visit_columns_made(op, [&](ColumnRef& column) { column = replacement(column); });
  return op;
}

bool passes_on(const Operator& op, size_t input) {
  if (input == 0) {
    return !std::holds_alternative<Aggregate>(op) && union_sources(op) == nullptr;
  }
  if (const auto* join = std::get_if<Join>(&op)) {
    return passes_on_right(join->kind);
  }
  const auto* join = std::get_if<PhysicalJoin>(&op);
  return join != nullptr && passes_on_right(join->kind);
}

void for_each_expression(const Operator& op, const std::function<void(const ExprPtr&)>& visit) {
  visit_expressions(op, visit);
}

Operator with_expressions(Operator op, const std::function<ExprPtr(const ExprPtr&)>& replacement) {
  visit_expressions(op, [&](ExprPtr& expression) { expression = replacement(expression); });
  return op;
}

ExprList predicates_of(const PhysicalJoin& join) {
  ExprList predicates;
  for (const JoinKey& key : join.keys) {
    const bool strict = key.nulls == NullMatch::Never;
    predicates.push_back(
        make_compare(strict ? Comparison::Equal : Comparison::NotDistinct, key.left, key.right));
  }
  predicates.insert(predicates.end(), join.residual.begin(), join.residual.end());
  return predicates;
}

std::string_view to_string(JoinAlgorithm algorithm) {
  constexpr std::string_view kNames[] = {"hash_join", "merge_join", "nested_loops"};
  return kNames[static_cast<size_t>(algorithm)];
}

std::string_view to_string(GroupingAlgorithm algorithm) {
  constexpr std::string_view kNames[] = {"hash_aggregate", "streaming_aggregate", "group_join"};
  return kNames[static_cast<size_t>(algorithm)];
}

std::string_view to_string(Exchange::Kind kind) {
  constexpr std::string_view kNames[] = {"gather", "merge", "broadcast", "hash", "split", "range"};
  return kNames[static_cast<size_t>(kind)];
}

std::string_view to_string(Spread spread) {
  constexpr std::string_view kNames[] = {"copied", "divided", "single"};
  return kNames[static_cast<size_t>(spread)];
}

std::string_view to_string(JoinKind kind) {
  constexpr std::string_view kNames[] = {"inner", "left", "full", "semi", "anti", "mark", "single"};
  return kNames[static_cast<size_t>(kind)];
}

}  // namespace crosswind
