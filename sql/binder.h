// From syntax trees to logical plans and table definitions: names are resolved and types inferred.
//
// The binder does nothing clever. A subquery becomes a dependent Single or Mark join, a comma a
// join with no predicate, and WHERE a Filter above them all. Errors show their place in the source.
//
//   const auto statements = sql::parse(text);
//   Plan plan = sql::bind_query(*std::get<ast::QueryPtr>(statements[0]), {text, snapshot}).plan;
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"
#include "plan/plan.h"
#include "sql/statements.h"

namespace crosswind::sql {

// A table of the schema `system`, whose rows are made when a query names it.
struct SystemTable {
  std::string name;
  std::vector<ColumnDefinition> columns;
  std::function<std::vector<std::vector<Value>>()> rows;
};

struct BindContext {
  std::string_view source;  // What the statement was parsed from.
  const Snapshot& tables;
  std::span<const SystemTable> system_tables = {};
  std::span<const Value> parameters = {};  // $1 is the first.
};

struct BoundQuery {
  Plan plan;
  // For each key of the outermost ORDER BY, its position in the result if it is there.
  std::vector<std::optional<size_t>> order_by;
};

struct BoundCreateTable {
  TableDefinition definition;
  std::optional<Plan> rows;  // Of CREATE TABLE AS.
};

BoundQuery bind_query(const ast::Query& query, const BindContext& context);
BoundCreateTable bind_create_table(const ast::CreateTable& create, const BindContext& context);
// The plan gives every column of the table, in order and of its exact type.
Plan bind_insert(const ast::Insert& insert, const BindContext& context);
ImportFile bind_copy(const ast::Copy& copy, const BindContext& context);
TablePtr bind_table(const ast::Name& name, const BindContext& context);

// Of every function that a query may call, sorted.
std::vector<std::string> function_names();

}  // namespace crosswind::sql
