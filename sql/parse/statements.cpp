// Scripts, and the statements that are not queries.
#include "core/text.h"
#include "sql/parse/statement_grammar.h"
#include "sql/parser.h"

namespace crosswind::sql {

std::vector<ast::Statement> parse(std::string_view source) {
  return showing_errors_in(source, [&] { return StatementGrammar(source).script(); });
}

std::vector<ast::Statement> StatementGrammar::script() {
  std::vector<ast::Statement> statements;
  while (peek().kind != TokenKind::End) {
    if (accept(";")) {
      continue;
    }
    statements.push_back(statement());
    if (!at_statement_end()) {
      fail_expected("the end of the statement", {"from", "where", "group", "having", "order"});
    }
  }
  return statements;
}

ast::Statement StatementGrammar::statement() {
  if (next_is_any({"select", "with", "values", "("})) {
    return query();
  }
  if (next_is_any({"create", "drop"}) &&
      next_is_any({"view", "index", "unique", "schema", "database", "temp", "temporary", "or",
                   "materialized", "sequence", "function"},
                  1)) {
    fail_unsupported(peek(1).position, "views, indexes and other objects than plain tables");
  }
  if (accept("create")) {
    return create_table();
  }
  if (accept("drop")) {
    return drop_table();
  }
  if (accept("insert")) {
    return insert();
  }
  if (accept("copy")) {
    return copy();
  }
  if (accept("explain")) {
    return explain();
  }
  if (accept("set")) {
    return set();
  }
  if (accept("reset")) {
    return ast::Set{accept("all") ? ast::Name() : name()};
  }
  if (accept("show", "tables")) {
    return ast::ShowTables();
  }
  if (accept("show")) {
    return ast::Show{accept("all") ? ast::Name() : name()};
  }
  if (next_is_any({"delete", "update", "merge", "truncate", "alter", "begin", "start", "commit",
                   "rollback", "use", "prepare", "analyze", "vacuum"})) {
    fail_unsupported(position(), fmt::format("\"{}\" statements", key()));
  }
  fail_expected("a statement", {"select", "with", "values", "create", "drop", "insert", "copy",
                                "explain", "set", "reset", "show"});
}

ast::Name StatementGrammar::table_name() {
  ast::Name table = name();
  refuse(".", "schemas");
  return table;
}

ast::CreateTable StatementGrammar::create_table() {
  ast::CreateTable table;
  expect("table");
  if (accept("if", "not")) {
    expect("exists");
    table.if_not_exists = true;
  }
  table.name = table_name();
  if (next_is("(") && next_is_any({",", ")"}, 2) && next_is_any({"as", "with"}, closing(0) + 1)) {
    table.column_aliases = name_list();
  } else if (accept("(")) {
    do {
      table_element(table);
    } while (accept(","));
    expect(")");
  }
  if (accept("with")) {
    table.options = parenthesized([&] { return comma_list([&] { return option(); }); });
  }
  if (table.columns.empty()) {
    expect("as");
    table.query = query();
  }
  return table;
}

void StatementGrammar::table_element(ast::CreateTable& table) {
  if (constraint(table, nullptr)) {
    return;
  }
  ast::ColumnDeclaration column{name(), type_name().type};
  while (constraint(table, &column)) {
  }
  table.columns.push_back(std::move(column));
}

// Of one column, or with none of the table.
bool StatementGrammar::constraint(ast::CreateTable& table, ast::ColumnDeclaration* column) {
  if (accept("constraint")) {
    name();
  }
  refuse("unique", "UNIQUE constraints");
  refuse("check", "CHECK constraints");
  refuse("default", "column defaults");
  refuse("on", "referential actions");
  const Position where = position();
  const auto columns = [&] { return column ? std::vector{column->name} : name_list(); };
  if (accept("primary", "key")) {
    if (!table.primary_key.empty()) {
      fail_binding(where, "table \"{}\" has a primary key already", table.name.text);
    }
    table.primary_key = columns();
    return true;
  }
  if (column ? next_is("references") : accept("foreign", "key")) {
    std::vector<ast::Name> key = columns();
    expect("references");
    table.foreign_keys.push_back({std::move(key), table_name(), optional_name_list()});
    refuse("on", "referential actions");
    return true;
  }
  if (column && accept("not", "null")) {
    column->not_null = true;
    return true;
  }
  return column && accept("null");
}

ast::DropTable StatementGrammar::drop_table() {
  expect("table");
  const bool if_exists = accept("if", "exists");
  ast::DropTable drop{table_name(), if_exists};
  refuse("cascade", "cascading drops");
  accept("restrict");
  return drop;
}

ast::Insert StatementGrammar::insert() {
  expect("into");
  ast::Insert insert{table_name()};
  if (!next_is_query_in_parentheses()) {
    insert.columns = optional_name_list();
  }
  insert.query = query();
  refuse("on", "ON CONFLICT clauses");
  refuse("returning", "RETURNING clauses");
  return insert;
}

ast::Copy StatementGrammar::copy() {
  refuse("(", "COPY TO statements");
  ast::Copy copy{table_name()};
  refuse("(", "column lists in COPY");
  refuse("to", "COPY TO statements");
  expect("from");
  copy.path = string();
  accept("with");
  if (next_is("(")) {
    copy.options = parenthesized([&] { return comma_list([&] { return option(); }); });
    return copy;
  }
  // PostgreSQL's older form: DELIMITER '|' CSV HEADER.
  while (peek().kind == TokenKind::Word) {
    ast::Option option{label()};
    if (option.name.text == "csv") {
      option = {{"format", option.name.position}, "csv"};
    } else if (accept("as") || peek().kind == TokenKind::String) {
      option.value = string();
    }
    copy.options.push_back(std::move(option));
  }
  return copy;
}

ast::Option StatementGrammar::option() {
  ast::Option option{label()};
  accept("=");
  if (peek().kind == TokenKind::String) {
    option.value = string();
  } else if (peek().kind == TokenKind::Word || peek().kind == TokenKind::Number) {
    option.value = advance().text;
  }
  return option;
}

ast::Explain StatementGrammar::explain() {
  ast::Explain explain;
  if (next_is("(") && !next_is_query_in_parentheses()) {
    for (const auto& [name, value] :
         parenthesized([&] { return comma_list([&] { return option(); }); })) {
      const std::string text = lower_case(value.value_or("true"));
      if (Int128 flag = 0; name.text == "analyze" && parse_stored(kBoolean, text, flag)) {
        explain.analyze = flag != 0;
      } else if (name.text == "format" && (text == "json" || text == "text")) {
        explain.json = text == "json";
      } else {
        throw ErrorAt(name.position, ErrorKind::Syntax,
                      "the options of EXPLAIN are ANALYZE, FORMAT TEXT and FORMAT JSON");
      }
    }
  } else {
    explain.analyze = accept("analyze");
    if (accept("(", "format")) {
      explain.json = accept("json");
      if (!explain.json) {
        expect("text");
      }
      expect(")");
    }
  }
  explain.query = query();
  return explain;
}

// A value needs no quotes: SET memory_limit = 2GB.
ast::Set StatementGrammar::set() {
  ast::Set set{name()};
  if (!accept("to")) {
    expect("=");
  }
  if (accept("default")) {
    return set;
  }
  set.value.emplace();
  do {
    if (at_statement_end() || peek().kind == TokenKind::Unterminated) {
      fail_expected("a value");
    }
    if (peek().kind == TokenKind::String) {
      *set.value += string();
    } else if (peek().kind == TokenKind::QuotedName) {
      *set.value += label().text;
    } else {
      *set.value += advance().text;
    }
  } while (!at_statement_end());
  return set;
}

}  // namespace crosswind::sql
