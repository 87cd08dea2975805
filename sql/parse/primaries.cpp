// What operators apply to: literals, columns, calls, CASE, rows and subqueries.
#include <algorithm>
#include <charconv>

#include "sql/parse/grammar.h"

namespace crosswind::sql {
namespace {

ast::CallOptions& options_of(ast::Expression& call) {
  if (!call.options) {
    call.options = std::make_unique<ast::CallOptions>();
  }
  return *call.options;
}

}  // namespace

using ast::Kind;

ast::Expression Grammar::primary() {
  const Position where = position();
  if (peek().kind == TokenKind::Number) {
    return literal_node(Kind::Number, where, std::string(advance().text));
  }
  if (peek().kind == TokenKind::String) {
    return literal_node(Kind::String, where, string());
  }
  if (peek().kind == TokenKind::Parameter) {
    return parameter();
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
    refuse("default", "uses of DEFAULT outside SET and the VALUES of an INSERT");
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

// Question marks count through the whole script.
ast::Expression Grammar::parameter() {
  const Token& token = advance();
  size_t number = 0;
  if (token.text == "?") {
    number = ++question_marks_;
  } else {
    std::from_chars(token.text.begin() + 1, token.text.end(), number);
    highest_parameter_ = std::max(highest_parameter_, number);
  }
  if (number == 0) {
    throw ErrorAt(token.position, ErrorKind::Syntax, "there is no parameter {}", token.text);
  }
  if (question_marks_ > 0 && highest_parameter_ > 0) {
    throw ErrorAt(token.position, ErrorKind::Syntax, "write all parameters as ? or all as $n");
  }
  return literal_node(Kind::Parameter, token.position, std::to_string(number));
}

// [[[database.]schema.]table.]column, where a table's column may be a star.
ast::Expression Grammar::column() {
  if (next_is_any(
          {"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"})) {
    const ast::Name function = label();
    return call_node(function.text, function.position);
  }
  ast::Expression column{Kind::Column, position()};
  column.text = label().text;
  while (column.kind == Kind::Column && column.path.size() < 2 && accept(".")) {
    if (!column.qualifier.empty()) {
      column.path.push_back(std::move(column.qualifier));
    }
    column.qualifier = std::move(column.text);
    column.kind = accept("*") ? Kind::Star : Kind::Column;
    column.text = column.kind == Kind::Star ? "" : label().text;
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
  ast::Expression call{Kind::Call, position()};
  call.text = label().text;
  expect("(");
  if (!next_is(")")) {
    arguments(call);
  }
  if (next_is("order")) {
    call_order(call, false);
  }
  null_treatment(call);
  expect(")");
  if (accept("within", "group")) {
    expect("(");
    call_order(call, true);
    expect(")");
  }
  if (accept("filter", "(")) {
    expect("where");
    call.filter = std::make_unique<ast::Expression>(expression());
    expect(")");
  }
  null_treatment(call);
  if (accept("over")) {
    call.over = std::make_unique<ast::Window>(over());
  }
  if (call.text == "row" && !call.over && !call.options) {
    call.kind = Kind::Row;
  }
  return call;
}

void Grammar::call_order(ast::Expression& call, bool within_group) {
  ast::CallOptions& options = options_of(call);
  if (within_group && (call.distinct || !options.order_by.empty())) {
    throw ErrorAt(position(), ErrorKind::Syntax,
                  "a call with WITHIN GROUP has neither DISTINCT nor another ORDER BY");
  }
  expect("order");
  expect("by");
  options.order_by = comma_list([&] { return order_item(); });
  options.within_group = within_group;
}

void Grammar::null_treatment(ast::Expression& call) {
  if (const bool ignore = accept("ignore", "nulls"); ignore || accept("respect", "nulls")) {
    options_of(call).ignore_nulls = ignore;
  }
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
  } else if (call.text == "make_interval") {
    interval_arguments(call);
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

// make_interval(1, days => 3). The fields that are left out are zero.
void Grammar::interval_arguments(ast::Expression& call) {
  const std::vector<std::string> fields = {"years", "months", "weeks", "days",
                                           "hours", "mins",   "secs"};
  std::vector<std::optional<ast::Expression>> values;
  bool named = false;
  do {
    size_t field = values.size();
    if (named || next_is("=>", 1)) {
      named = true;
      field = std::ranges::find(fields, key()) - fields.begin();
      if (field == fields.size() || (field < values.size() && values[field])) {
        fail_expected("the name of a field that has no value yet", fields);
      }
      advance();
      expect("=>");
    }
    values.resize(std::max(values.size(), field + 1));
    values[field] = expression();
  } while (accept(","));
  for (std::optional<ast::Expression>& value : values) {
    call.children.push_back(value ? std::move(*value)
                                  : literal_node(Kind::Number, call.position, "0"));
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
