// INSERT, UPDATE, DELETE, TRUNCATE and COPY.
#include <algorithm>

#include "sql/parse/statement_grammar.h"

namespace crosswind::sql {
namespace {

// SELECT columns FROM table.
ast::QueryPtr query_of(const ast::TableName& table, const std::vector<ast::Name>& columns) {
  auto query = std::make_unique<ast::Query>();
  query->position = table.position;
  auto& select = query->body.emplace<ast::Select>();
  select.from.push_back({table.position, ast::NamedTable(table)});
  for (const ast::Name& column : columns) {
    select.items.push_back({literal_node(ast::Kind::Column, column.position, column.text)});
  }
  if (columns.empty()) {
    select.items.push_back({syntax_node(ast::Kind::Star, table.position)});
  }
  return query;
}

}  // namespace

// After WITH, it is the word that follows the last query in parentheses that tells.
bool StatementGrammar::next_is_write() const {
  size_t ahead = 0;
  while (ahead == 0 ? next_is("with") : next_is_any({"as", ","}, ahead)) {
    while (!next_is("(", ahead) && peek(ahead).kind != TokenKind::End) {
      ++ahead;
    }
    if (!next_is("(", ahead)) {
      return false;
    }
    ahead = closing(ahead) + 1;
  }
  return next_is_any({"insert", "update", "delete"}, ahead);
}

ast::Statement StatementGrammar::write() {
  ast::Query with{position()};
  with_clauses_.push_back(&with.with);
  if (accept("with")) {
    const bool recursive = accept("recursive");
    do {
      common_table(with.with, recursive);
    } while (accept(","));
  }
  ast::Statement statement = accept("insert") ? ast::Statement(insert()) : change();
  refuse("returning", "RETURNING clauses");
  with_clauses_.pop_back();
  take_hints(start_of_statement(), with.hints);
  if (auto* change = std::get_if<ast::Change>(&statement)) {
    change->with = std::move(with);
  } else if (!with.with.empty()) {
    ast::QueryPtr& rows = std::get<ast::Insert>(statement).query;
    with.body.emplace<ast::SetOperation>().operands.push_back(std::move(rows));
    rows = std::make_unique<ast::Query>(std::move(with));
  } else {
    std::ranges::move(with.hints,
                      std::back_inserter(std::get<ast::Insert>(statement).query->hints));
  }
  return statement;
}

ast::Insert StatementGrammar::insert() {
  expect("into");
  ast::Insert insert{table_name()};
  if (!next_is_query_in_parentheses()) {
    insert.columns = optional_name_list();
  }
  insert.query = next_has_default() ? values_with_defaults() : query();
  refuse("on", "ON CONFLICT clauses");
  return insert;
}

// DEFAULT VALUES, or VALUES with a DEFAULT in it.
bool StatementGrammar::next_has_default() const {
  size_t ahead = 0;
  while (next_is("values") && !next_is_any({"default", ";"}, ahead) &&
         peek(ahead).kind != TokenKind::End) {
    ++ahead;
  }
  return next_is("default", ahead);
}

ast::QueryPtr StatementGrammar::values_with_defaults() {
  auto query = std::make_unique<ast::Query>(ast::Query{position()});
  auto& rows = query->body.emplace<ast::ValuesList>().rows;
  if (next_is("default")) {
    rows.push_back(syntax_node(ast::Kind::Row, query->position, value_or_default()));
    expect("values");
  } else {
    expect("values");
    rows = comma_list([&] { return row_with_defaults(); });
  }
  return query;
}

ast::Expression StatementGrammar::row_with_defaults() {
  return {ast::Kind::Row, position(),
          parenthesized([&] { return comma_list([&] { return value_or_default(); }); })};
}

ast::Expression StatementGrammar::value_or_default() {
  return next_is("default")
             ? literal_node(ast::Kind::Null, advance().position, std::string(ast::kDefault))
             : expression();
}

ast::Change StatementGrammar::change() {
  const bool update = accept("update");
  if (!update) {
    expect("delete");
    expect("from");
  }
  ast::Change change{table_name()};
  if (accept("as") || (next_is_name() && !next_is("set"))) {
    change.alias = name();
  }
  if (update) {
    expect("set");
    change.assignments = comma_list([&] { return assignment(); });
  }
  if (accept(update ? "from" : "using")) {
    change.from = comma_list([&] { return joined_tables(); });
  }
  if (accept("where")) {
    change.where = expression();
  }
  return change;
}

ast::Assignment StatementGrammar::assignment() {
  ast::Assignment assignment{next_is("(") ? name_list() : std::vector{name()}};
  if (next_is(".")) {
    throw ErrorAt(position(), ErrorKind::Syntax, "SET names a column without its table");
  }
  expect("=");
  assignment.value =
      assignment.columns.size() > 1 && next_is("(") && !next_is_query_in_parentheses()
          ? row_with_defaults()
          : value_or_default();
  return assignment;
}

ast::Truncate StatementGrammar::truncate() {
  accept("table");
  return {comma_list([&] { return table_name(); }), cascade()};
}

ast::Statement StatementGrammar::copy() {
  if (next_is("(")) {
    ast::QueryPtr rows = query_in_parentheses();
    expect("to");
    return ast::CopyTo{std::move(rows), string(), copy_options()};
  }
  ast::TableName table = table_name();
  const std::vector<ast::Name> columns = optional_name_list();
  if (accept("to")) {
    return ast::CopyTo{query_of(table, columns), string(), copy_options()};
  }
  expect("from");
  if (!columns.empty()) {
    fail_unsupported(columns[0].position, "column lists in COPY FROM");
  }
  return ast::Copy{std::move(table), string(), copy_options()};
}

std::vector<ast::Option> StatementGrammar::copy_options() {
  accept("with");
  if (next_is("(")) {
    return parenthesized([&] { return comma_list([&] { return option(); }); });
  }
  std::vector<ast::Option> options;
  // PostgreSQL's older form: DELIMITER '|' CSV HEADER.
  while (peek().kind == TokenKind::Word) {
    ast::Option option{label()};
    if (option.name.text == "csv") {
      option = {{"format", option.name.position}, "csv"};
    } else if (accept("as") || peek().kind == TokenKind::String) {
      option.value = string();
    }
    options.push_back(std::move(option));
  }
  return options;
}

}  // namespace crosswind::sql
