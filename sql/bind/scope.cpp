#include "sql/bind/scope.h"

#include <algorithm>
#include <ranges>

#include "sql/parse/token_stream.h"

namespace crosswind::sql {
namespace {

template <class Matches>
const NamedColumn* only_match(const auto& columns, Position position, const Matches& matches) {
  const NamedColumn* found = nullptr;
  for (const NamedColumn& column : columns) {
    if (!matches(column)) {
      continue;
    }
    if (found) {
      const bool qualifying_helps =
          found->table != column.table && !found->table.empty() && !column.table.empty();
      fail_binding(position, "column \"{}\" is ambiguous{}", column.name,
                   qualifying_helps ? fmt::format(": write {0}.{2} or {1}.{2}", found->table,
                                                  column.table, column.name)
                                    : "");
    }
    found = &column;
  }
  return found;
}

constexpr size_t kLookupsWorthSorting = 200;

// Those of exactly that name, and of that table if one is given.
auto named(const Scope& scope, std::string_view table, std::string_view name) {
  if (scope.sorted_columns.data() != scope.columns.data() ||
      scope.sorted.size() != scope.columns.size()) {
    scope.sorted_columns = scope.columns;
    scope.sorted.clear();
    for (const NamedColumn& column : scope.columns) {
      scope.sorted.push_back(&column);
    }
    std::ranges::stable_sort(
        scope.sorted, {}, [](const NamedColumn* one) { return std::tie(one->name, one->table); });
  }
  const auto of_name = std::ranges::equal_range(scope.sorted, name, {}, &NamedColumn::name);
  return (table.empty() ? of_name
                        : std::ranges::equal_range(of_name, table, {}, &NamedColumn::table)) |
         std::views::transform(
             [](const NamedColumn* column) -> const NamedColumn& { return *column; });
}

}  // namespace

ColumnRef NamedColumn::read(PlanBuilder& builder) const {
  if (!scan) {
    return column;
  }
  const auto found = std::ranges::find(scan->columns, index, &TableColumn::index);
  if (found != scan->columns.end()) {
    return found->column;
  }
  const TableDefinition& definition = scan->table->definition;
  const ColumnDefinition& declared = definition.columns[index];
  if (!declared.refusal.empty()) {
    throw Error(ErrorKind::Unsupported, "{}", declared.refusal);
  }
  const ColumnRef added = builder.column(
      scan->alias == definition.name ? declared.name : scan->alias + "." + declared.name,
      declared.type);
  scan->columns.push_back({added, index});
  return added;
}

bool NamedColumn::is_of(std::string_view table_name, std::span<const std::string> path) const {
  return table == table_name && (path.empty() || schema == path.back()) &&
         (path.size() < 2 || database == path.front());
}

bool NamedColumn::matches_any_case() const {
  return scan ? scan->table->definition.columns[index].any_case : any_case;
}

const NamedColumn* Scope::find(std::string_view table, std::string_view name, Position position,
                               std::span<const std::string> path) const {
  const auto in_view = [&](const NamedColumn& column) {
    return table.empty() ? !column.merged : column.is_of(table, path);
  };
  const auto is_exact = [&](const NamedColumn& column) {
    return column.name == name && in_view(column);
  };
  const NamedColumn* exact = ++lookups > kLookupsWorthSorting
                                 ? only_match(named(*this, table, name), position, is_exact)
                                 : only_match(columns, position, is_exact);
  return exact ? exact : only_match(columns, position, [&](const NamedColumn& column) {
    return column.matches_any_case() && lower_case(column.name) == lower_case(name) &&
           in_view(column);
  });
}

bool Scope::has_table(std::string_view table, std::span<const std::string> path) const {
  return std::ranges::any_of(columns,
                             [&](const NamedColumn& column) { return column.is_of(table, path); });
}

ColumnRef Scope::use(const NamedColumn& column, Position position, PlanBuilder& builder) {
  ++references;
  uses.push_back({column.read(builder), &column, position});
  return uses.back().column;
}

ColumnRef Scope::resolve(const ast::Expression& name, PlanBuilder& builder) {
  for (Scope* scope = this; scope; scope = scope->outer) {
    if (const NamedColumn* column =
            scope->find(name.qualifier, name.text, name.position, name.path)) {
      const ColumnRef found = scope->use(*column, name.position, builder);
      scope->uses.back().in_subquery = scope != this;
      return found;
    }
    // A table hides any outer one of its name.
    if (!name.qualifier.empty() && scope->has_table(name.qualifier, name.path)) {
      break;
    }
  }
  fail_unknown(name);
}

void Scope::fail_unknown(const ast::Expression& name) const {
  std::vector<std::string> tables;
  std::vector<std::string> names;
  for (const Scope* scope = this; scope; scope = scope->outer) {
    for (const NamedColumn& column : scope->columns) {
      if (!column.table.empty()) {
        tables.emplace_back(column.table);
      }
      if (name.qualifier.empty() || column.is_of(name.qualifier, name.path)) {
        names.emplace_back(column.name);
      }
    }
  }
  if (name.qualifier.empty()) {
    fail_binding(name.position, "column \"{}\" does not exist{}", name.text,
                 suggestion(name.text, names));
  }
  if (names.empty() || name.kind == ast::Kind::Star) {
    std::string table;
    for (const std::string& part : name.path) {
      table += part + ".";
    }
    fail_binding(name.position, "no table \"{}\" is in view here{}", table + name.qualifier,
                 name.path.empty() ? suggestion(name.qualifier, tables) : "");
  }
  fail_binding(name.position, "table \"{}\" has no column \"{}\"{}", name.qualifier, name.text,
               suggestion(name.text, names));
}

size_t references_to(const Scope* scope) {
  size_t references = 0;
  for (; scope; scope = scope->outer) {
    references += scope->references;
  }
  return references;
}

}  // namespace crosswind::sql
