// WITH, set operations, SELECT, VALUES, ORDER BY and LIMIT.
#include "sql/parse/grammar.h"

namespace crosswind::sql {
namespace {

using SetKind = ast::SetOperation::Kind;

ast::QueryPtr set_operation_over(ast::QueryPtr first, SetKind kind) {
  auto query = std::make_unique<ast::Query>();
  query->position = first->position;
  auto& operation = query->body.emplace<ast::SetOperation>();
  operation.kind = kind;
  operation.operands.push_back(std::move(first));
  return query;
}

}  // namespace

// ((SELECT 1) UNION SELECT 2) is a query, while ((SELECT 1) + 2) is an expression and
// ((SELECT 1) a JOIN b ON true) a join. What follows each inner parenthesis tells them apart.
bool Grammar::next_is_query_in_parentheses() const {
  size_t ahead = 0;
  for (; next_is("(", ahead) && ahead <= kMaxNesting; ++ahead) {
    if (ahead > 0 &&
        !next_is_any({")", "union", "intersect", "except", "order", "limit", "offset", "fetch"},
                     closing(ahead) + 1)) {
      return false;
    }
  }
  return ahead > 0 && (next_is_any({"select", "with", "table"}, ahead) ||
                       (next_is("values", ahead) && next_is("(", ahead + 1)));
}

ast::QueryPtr Grammar::query_in_parentheses() {
  return parenthesized([&] { return query(); });
}

ast::QueryPtr Grammar::query() {
  const Position start = with_clauses_.empty() ? start_of_statement() : end_of_previous();
  std::vector<ast::CommonTable> with;
  with_clauses_.push_back(&with);
  if (accept("with")) {
    const Level level(*this);
    const bool recursive = accept("recursive");
    do {
      common_table(with, recursive);
    } while (accept(","));
  }
  ast::QueryPtr query = set_operations(false);
  if (!with.empty() || next_is_any({"order", "limit", "offset", "fetch"})) {
    const Level level(*this);
    if (query->has_clauses()) {
      query = set_operation_over(std::move(query), SetKind::UnionAll);
    }
    if (accept("order")) {
      expect("by");
      query->order_by = comma_list([&] { return order_item(); });
    }
    limit_and_offset(*query);
    query->with = std::move(with);
  }
  with_clauses_.pop_back();
  take_hints(start, query->hints);
  return query;
}

// A recursive query is in view while it is parsed, and any other only afterwards.
void Grammar::common_table(std::vector<ast::CommonTable>& with, bool recursive) {
  ast::CommonTable table{name(), optional_name_list()};
  expect("as");
  if (accept("materialized")) {
    table.materialized = true;
  } else if (accept("not", "materialized")) {
    table.materialized = false;
  }
  const size_t hints_before = hints_taken();
  if (recursive) {
    with.push_back(std::move(table));
    with.back().query = query_in_parentheses();
  } else {
    table.query = query_in_parentheses();
    with.push_back(std::move(table));
  }
  with.back().has_hints = hints_taken() > hints_before;
}

// INTERSECT binds tighter than UNION and EXCEPT.
ast::QueryPtr Grammar::set_operations(bool intersections_only) {
  const auto operand = [&] { return intersections_only ? simple_query() : set_operations(true); };
  Level level(*this);
  ast::QueryPtr query = operand();
  std::optional<SetKind> previous;
  while (const std::optional<SetKind> kind = set_operator(intersections_only)) {
    if (kind != previous) {
      level.push_down();
      query = set_operation_over(std::move(query), *kind);
      previous = kind;
    }
    std::get<ast::SetOperation>(query->body).operands.push_back(operand());
  }
  return query;
}

std::optional<SetKind> Grammar::set_operator(bool intersections_only) {
  const auto quantified = [&](SetKind all, SetKind distinct) {
    return !accept("distinct") && accept("all") ? all : distinct;
  };
  if (intersections_only && accept("intersect")) {
    return quantified(SetKind::IntersectAll, SetKind::Intersect);
  }
  if (!intersections_only && accept("union")) {
    return quantified(SetKind::UnionAll, SetKind::Union);
  }
  if (!intersections_only && accept("except")) {
    return quantified(SetKind::ExceptAll, SetKind::Except);
  }
  return std::nullopt;
}

ast::QueryPtr Grammar::simple_query() {
  if (next_is("(")) {
    return query_in_parentheses();
  }
  auto query = std::make_unique<ast::Query>();
  query->position = position();
  if (accept("select")) {
    select(query->body.emplace<ast::Select>());
  } else if (accept("values")) {
    query->body = ast::ValuesList{comma_list([&] {
      return ast::Expression{ast::Kind::Row, position(),
                             parenthesized([&] { return expression_list(); })};
    })};
  } else if (accept("table")) {
    ast::Select& select = query->body.emplace<ast::Select>();
    select.items.push_back({syntax_node(ast::Kind::Star, query->position)});
    select.from.push_back({position(), named_table()});
  } else {
    fail_expected("a query", {"select", "values"});
  }
  take_hints(query->position, query->hints);
  return query;
}

void Grammar::select(ast::Select& select) {
  if (accept("distinct", "on")) {
    select.distinct_on =
        parenthesized([&] { return comma_list([&] { return ast::OrderItem{expression()}; }); });
  } else {
    select.distinct = !accept("all") && accept("distinct");
  }
  select.items = comma_list([&] { return select_item(); });
  if (accept("from")) {
    select.from = comma_list([&] { return joined_tables(); });
  }
  if (accept("where")) {
    select.where = expression();
  }
  if (accept("group")) {
    group_by(select);
  }
  if (accept("having")) {
    select.having = expression();
  }
  if (accept("window")) {
    select.windows = comma_list([&] { return named_window(); });
  }
  if (accept("qualify")) {
    select.qualify = expression();
  }
}

ast::SelectItem Grammar::select_item() {
  if (next_is("*")) {
    return {syntax_node(ast::Kind::Star, advance().position)};
  }
  ast::SelectItem item{expression()};
  if (item.expression.kind != ast::Kind::Star && (accept("as") || next_is_name())) {
    item.alias = label().text;
  }
  return item;
}

ast::OrderItem Grammar::order_item() {
  ast::OrderItem item{expression()};
  item.descending = !accept("asc") && accept("desc");
  item.nulls_first = item.descending;
  if (accept("nulls")) {
    item.nulls_first = accept("first");
    if (!item.nulls_first) {
      expect("last");
    }
  }
  return item;
}

void Grammar::limit_and_offset(ast::Query& query) {
  const auto accept_rows = [&] { return accept("rows") || accept("row"); };
  while (true) {
    const Position where = position();
    if (!query.limit && accept("limit")) {
      query.limit = accept("all") ? syntax_node(ast::Kind::Null, where) : expression();
    } else if (!query.limit && (accept("fetch", "first") || accept("fetch", "next"))) {
      query.limit =
          next_is_any({"row", "rows"}) ? literal_node(ast::Kind::Number, where, "1") : expression();
      if (!accept_rows()) {
        fail_expected("\"rows\"");
      }
      refuse("with", "WITH TIES clauses");
      expect("only");
    } else if (!query.offset && accept("offset")) {
      query.offset = expression();
      accept_rows();
    } else {
      return;
    }
  }
}

}  // namespace crosswind::sql
