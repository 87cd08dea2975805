// What operators apply to: literals, columns, calls, CASE, rows and subqueries.
#include "sql/parse/grammar.h"

namespace crosswind::sql {

using ast::Kind;

ast::Expression Grammar::primary() {
  const Position where = position();
  if (peek().kind == TokenKind::Number) {
    return literal_node(Kind::Number, where, std::string(advance().text));
  }
  if (peek().kind == TokenKind::String) {
    return literal_node(Kind::String, where, string());
  }
  if (next_is("(")) {
    return row_or_subquery();
  }
  if (accept("null")) {
    return syntax_node(Kind::Null, where);
  }
  if (next_is("true") || next_is("false")) {
    return literal_node(Kind::Boolean, where, label().text);
  }
  if (next_is("case")) {
    return case_expression();
  }
  if (accept("cast", "(")) {
    ast::Expression input = expression();
    expect("as");
    input = cast(std::move(input), where);
    expect(")");
    return input;
  }
  if (next_is("exists") && next_is("(", 1)) {
    advance();
    return {.kind = Kind::Exists, .position = where, .query = query_in_parentheses()};
  }
  if (std::optional<ast::Expression> literal = typed_literal()) {
    return std::move(*literal);
  }
  if (!next_is_name() && !(next_is_any({"left", "right"}) && next_is("(", 1))) {
    refuse("default", "column defaults");
    refuse("$", "parameters");
    refuse("?", "parameters");
    fail_expected("an expression");
  }
  return next_is("(", 1) ? call() : column();
}

ast::Expression Grammar::row_or_subquery() {
  const Position where = position();
  if (next_is_query_in_parentheses()) {
    return {.kind = Kind::Subquery, .position = where, .query = query_in_parentheses()};
  }
  std::vector<ast::Expression> items = parenthesized([&] { return expression_list(); });
  return items.size() == 1 ? std::move(items[0])
                           : ast::Expression{Kind::Row, where, std::move(items)};
}

ast::Expression Grammar::column() {
  if (next_is_any({"current_date", "current_time", "current_timestamp"})) {
    fail_unsupported(position(), "functions that read the clock");
  }
  ast::Expression column{Kind::Column, position()};
  column.text = label().text;
  if (accept(".")) {
    column.qualifier = std::move(column.text);
    column.kind = accept("*") ? Kind::Star : Kind::Column;
    column.text = column.kind == Kind::Star ? "" : label().text;
    refuse(".", "schemas");
  }
  return column;
}

ast::Expression Grammar::case_expression() {
  ast::Expression node{Kind::Case, advance().position};
  if (!next_is("when")) {
    node.kind = Kind::SimpleCase;
    node.children.push_back(expression());
  }
  do {
    expect("when");
    node.children.push_back(expression());
    expect("then");
    node.children.push_back(expression());
  } while (next_is("when"));
  node.children.push_back(accept("else") ? expression() : syntax_node(Kind::Null, node.position));
  expect("end");
  return node;
}

ast::Expression Grammar::call() {
  const auto refuse_null_treatment = [&] {
    if (next_is_any({"ignore", "respect"}) && next_is("nulls", 1)) {
      fail_unsupported(position(), "IGNORE NULLS and RESPECT NULLS");
    }
  };
  ast::Expression call{Kind::Call, position()};
  call.text = label().text;
  expect("(");
  if (!next_is(")")) {
    arguments(call);
  }
  refuse("order", "ordered aggregates");
  refuse_null_treatment();
  expect(")");
  if (next_is("within") && next_is("group", 1)) {
    fail_unsupported(position(), "ordered aggregates");
  }
  if (accept("filter", "(")) {
    expect("where");
    call.filter = std::make_unique<ast::Expression>(expression());
    expect(")");
  }
  refuse_null_treatment();
  if (accept("over")) {
    call.over = std::make_unique<ast::Window>(over());
  }
  if (call.text == "row" && !call.over) {
    call.kind = Kind::Row;
  }
  return call;
}

void Grammar::arguments(ast::Expression& call) {
  const Position where = position();
  if (call.text == "extract") {
    call.children.push_back(literal_node(
        Kind::String, where, peek().kind == TokenKind::String ? string() : label().text));
    expect("from");
    call.children.push_back(expression());
  } else if (call.text == "position") {
    call.children.push_back(expression(Precedence::Membership));
    expect("in");
    call.children.insert(call.children.begin(), expression());
  } else if (call.text == "substring") {
    substring_arguments(call);
  } else if (call.text == "overlay") {
    call.children = expression_list();
    for (const std::string_view word : {"placing", "from", "for"}) {
      if (!accept(word)) {
        break;
      }
      call.children.push_back(expression());
    }
  } else if (call.text == "trim") {
    trim_arguments(call);
  } else if (accept("*")) {
    call.children.push_back(syntax_node(Kind::Star, where));
  } else {
    call.distinct = !accept("all") && accept("distinct");
    call.children = expression_list();
  }
}

// SUBSTRING(text [FROM start] [FOR count]), or with commas.
void Grammar::substring_arguments(ast::Expression& call) {
  call.children = expression_list();
  if (call.children.size() == 1 && next_is_any({"from", "for"})) {
    call.children.push_back(accept("from") ? expression()
                                           : literal_node(Kind::Number, position(), "1"));
    if (accept("for")) {
      call.children.push_back(expression());
    }
  }
}

// TRIM([LEADING | TRAILING | BOTH] [characters] FROM text), or with commas.
void Grammar::trim_arguments(ast::Expression& call) {
  if (accept("leading")) {
    call.text = "ltrim";
  } else if (accept("trailing")) {
    call.text = "rtrim";
  } else {
    accept("both");
    call.text = "btrim";
  }
  if (!next_is("from")) {
    call.children = expression_list();
  }
  if (accept("from")) {
    call.children.insert(call.children.begin(), expression());
  }
}

}  // namespace crosswind::sql
