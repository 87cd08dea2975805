// The grammar of scripts, and of the statements that are not queries.
#pragma once

#include "sql/parse/grammar.h"
#include "sql/statements.h"

namespace crosswind::sql {

class StatementGrammar : public Grammar {
 public:
  using Grammar::Grammar;

  std::vector<ast::Statement> script();

 private:
  ast::Statement statement();
  ast::CreateTable create_table();
  void table_element(ast::CreateTable& table);
  bool constraint(ast::CreateTable& table, ast::ColumnDeclaration* column);
  ast::DropTable drop_table();
  ast::Insert insert();
  ast::Copy copy();
  ast::Explain explain();
  ast::Set set();
  ast::Name table_name();
  ast::Option option();
};

}  // namespace crosswind::sql
