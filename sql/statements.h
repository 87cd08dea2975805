// The syntax trees of statements. Those of the queries within them are in sql/ast.h.
#pragma once

#include "sql/ast.h"

namespace crosswind::sql::ast {

struct Option {
  Name name;
  std::optional<std::string> value;
};

struct ColumnDeclaration {
  Name name;
  Type type;
  bool not_null = false;
};

struct ForeignKeyDeclaration {
  std::vector<Name> columns;
  Name table;
  std::vector<Name> referenced_columns;  // None stands for the primary key.
};

struct CreateTable {
  Name name;
  bool if_not_exists = false;
  std::vector<ColumnDeclaration> columns;
  std::vector<Name> primary_key;
  std::vector<ForeignKeyDeclaration> foreign_keys;
  std::vector<Option> options;
  // Of CREATE TABLE AS, which declares no columns or keys.
  QueryPtr query;
  std::vector<Name> column_aliases;
};

struct DropTable {
  Name name;
  bool if_exists = false;
};

struct Insert {
  Name table;
  std::vector<Name> columns;
  QueryPtr query;
};

struct Copy {
  Name table;
  std::string path;
  std::vector<Option> options;
};

struct Explain {
  QueryPtr query;
  bool analyze = false;
  bool json = false;
};

// With no value it is RESET, and with no name either, RESET ALL.
struct Set {
  Name name;
  std::optional<std::string> value;
};

// With no name it is SHOW ALL.
struct Show {
  Name name;
};

struct ShowTables {};

using Statement =
    std::variant<QueryPtr, CreateTable, DropTable, Insert, Copy, Explain, Set, Show, ShowTables>;

}  // namespace crosswind::sql::ast
