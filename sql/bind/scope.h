// What names mean at one place in a query, and what the expressions bound there leave behind.
//
// Scopes form a chain outwards. A name found in an outer one is a correlated reference, and needs
// no more than its query-wide column id. Names borrow from the syntax tree, a table or the builder.
#pragma once

#include <string_view>
#include <vector>

#include "sql/ast.h"
#include "sql/bind/plan_builder.h"

namespace crosswind::sql {

class Grouping;
class Windowing;

struct NamedColumn {
  std::string_view table;
  std::string_view name;
  // A column of a base table gets its id, and its place in the scan, when it is first read.
  ColumnRef column;
  Scan* scan = nullptr;
  size_t index = 0;
  // Replaced by the merged column of a USING join, so only `table.name` reaches it.
  bool merged = false;
  // Its name is a file's or a frame's, and matches in any case.
  bool any_case = false;
  // Of a table or view that has no alias.
  std::string_view schema;
  std::string_view database;

  // Whether the column is of the table that `table` and the `path` before it name.
  bool is_of(std::string_view table_name, std::span<const std::string> path) const;

  bool matches_any_case() const;
  ColumnRef read(PlanBuilder& builder) const;
};

using NamedColumns = std::vector<NamedColumn>;

struct ColumnUse {
  ColumnRef column;
  const NamedColumn* source = nullptr;
  Position position = 0;
  bool in_subquery = false;
};

struct Scope {
  Scope* outer = nullptr;
  std::span<const NamedColumn> columns;
  std::string_view clause;                   // Being bound, for messages.
  Grouping* grouping = nullptr;              // Null where aggregates are not allowed.
  Windowing* windowing = nullptr;            // Likewise for window functions.
  std::span<const ast::SelectItem> aliases;  // What else a name may stand for, in QUALIFY.

  // Of this scope's columns, outside aggregate calls: what GROUP BY has to cover.
  std::vector<ColumnUse> uses;
  size_t aggregate_calls = 0;
  size_t references = 0;  // To its columns, from anywhere.
  std::vector<Subquery> subqueries;

  // Looks outwards, and records the use in the scope that has the column.
  ColumnRef resolve(const ast::Expression& name, PlanBuilder& builder);
  ColumnRef use(const NamedColumn& column, Position position, PlanBuilder& builder);
  // In this scope alone; null if there is none. Throws if there are several.
  const NamedColumn* find(std::string_view table, std::string_view name, Position position,
                          std::span<const std::string> path = {}) const;
  bool has_table(std::string_view table, std::span<const std::string> path = {}) const;
  [[noreturn]] void fail_unknown(const ast::Expression& name) const;

  // The columns by name, once so many have been looked through that sorting them pays.
  mutable std::vector<const NamedColumn*> sorted;
  mutable std::span<const NamedColumn> sorted_columns;  // Those that it was made of.
  mutable size_t lookups = 0;
};

// The references made so far to the scope and all around it. A query that leaves the count as it
// was is not correlated.
size_t references_to(const Scope* scope);

}  // namespace crosswind::sql
