#include "sql/bind/plan_builder.h"

#include <algorithm>

#include "sql/source.h"

namespace crosswind::sql {
namespace {

// Correlated WITH queries are copied for each reader, so a short text can ask for a huge plan.
constexpr size_t kMaxOperators = 100'000;
constexpr size_t kMaxJoinedTables = 1024;

}  // namespace

bool contains(const std::vector<ColumnRef>& columns, ColumnId id) {
  return std::ranges::find(columns, id, &ColumnRef::id) != columns.end();
}

// Tables count as joined where a planner has to order them: also through subqueries in FROM.
PlanBuilder::Size PlanBuilder::size_of(const Operator& op, const std::vector<NodePtr>& inputs) {
  Size size;
  if (const auto* scan = std::get_if<SharedScan>(&op)) {
    size.height = sizes_[plan_.shared[scan->index].get()].height;
  }
  for (const NodePtr& input : inputs) {
    size.height = std::max(size.height, sizes_[input.get()].height);
  }
  ++size.height;
  const auto* join = std::get_if<Join>(&op);
  if (join || std::holds_alternative<Filter>(op) || std::holds_alternative<Map>(op)) {
    size.joined_tables = sizes_[inputs[0].get()].joined_tables;
  }
  if (join && join->kind <= JoinKind::Full) {
    size.joined_tables += sizes_[inputs[1].get()].joined_tables;
  }
  return size;
}

std::shared_ptr<Node> PlanBuilder::node(Operator op, std::vector<NodePtr> inputs) {
  const Size size = size_of(op, inputs);
  if (size.joined_tables > kMaxJoinedTables) {
    throw Error(ErrorKind::Unsupported, "the query joins too many tables: the limit is {}",
                kMaxJoinedTables);
  }
  if (size.height > kMaxPlanHeight || ++nodes_ > kMaxOperators) {
    throw Error(ErrorKind::Unsupported,
                "the query is too large: a plan has at most {} operators, {} above one another",
                kMaxOperators, kMaxPlanHeight);
  }
  if (LabelPtr* label = label_in(op)) {
    *label = naming_.label_for(op);
  }
  auto node = std::make_shared<Node>(Node{std::move(op), std::move(inputs)});
  sizes_[node.get()] = size;
  return node;
}

NodePtr PlanBuilder::one_row() { return node(Values{.rows = std::vector<std::vector<Value>>(1)}); }

NodePtr PlanBuilder::filter(NodePtr input, const ExprPtr& condition) {
  ExprList predicates = conjuncts_of(condition);
  return predicates.empty() ? input : node(Filter{std::move(predicates)}, {input});
}

NodePtr PlanBuilder::map(NodePtr input, Map map) {
  return map.columns.empty() ? input : node(std::move(map), {input});
}

std::pair<NodePtr, ExprPtr> PlanBuilder::numbered(NodePtr input, std::vector<ColumnRef> partition,
                                                  std::vector<SortKey> order) {
  const ColumnRef number = column("row_number", kBigInt);
  return {node(Window{std::move(partition), std::move(order), {{number}}}, {std::move(input)}),
          make_column(number)};
}

NodePtr PlanBuilder::distinct(NodePtr input, const std::vector<ColumnRef>& columns) {
  Aggregate aggregate;
  for (const ColumnRef& column : columns) {
    if (!contains(aggregate.keys, column.id)) {
      aggregate.keys.push_back(column);
    }
  }
  return node(std::move(aggregate), {std::move(input)});
}

NodePtr PlanBuilder::join_all(NodePtr input, std::vector<Subquery>& subqueries) {
  for (Subquery& subquery : std::exchange(subqueries, {})) {
    input = node(std::move(subquery.join), {input, subquery.node});
  }
  return input;
}

const ExprPtr& PlanBuilder::note_written(const ExprPtr& expr) {
  if (!expr->children.empty()) {
    written_.insert(expr);
  }
  // A grouping key sheds its casts.
  if (expr->kind == ExprKind::Cast) {
    note_written(expr->children[0]);
  }
  return expr;
}

size_t PlanBuilder::share(NodePtr node) {
  plan_.shared.push_back(std::move(node));
  return plan_.shared.size() - 1;
}

Plan PlanBuilder::finish(NodePtr root, std::vector<ResultColumn> result) {
  plan_.root = std::move(root);
  plan_.result = std::move(result);
  plan_.hints = naming_.finish(plan_);
  return std::move(plan_);
}

ColumnRef Projection::add(const ExprPtr& expr, std::string_view name) {
  // A column of an outer query is not the input's to pass on, so it is copied like any expression.
  if (expr->kind == ExprKind::Column && contains(available_, expr->column)) {
    return {expr->column, expr->type};
  }
  for (const Map::Output& output : map_.columns) {
    if (same(output.expression, expr)) {
      return output.column;
    }
  }
  map_.columns.push_back({builder_.column(name, expr->type), expr});
  return map_.columns.back().column;
}

NodePtr Projection::finish() { return builder_.map(input_, std::move(map_)); }

}  // namespace crosswind::sql
