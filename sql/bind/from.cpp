// The FROM clause: tables, WITH queries, derived tables and their aliases.
#include "plan/column_set.h"
#include "sql/bind/query_binder.h"
#include "sql/bind/scans.h"

namespace crosswind::sql {
namespace {

void name_table(Source& source, std::string_view table) {
  std::erase_if(source.columns, [](const NamedColumn& column) { return column.merged; });
  for (NamedColumn& column : source.columns) {
    column.table = table;
  }
}

void name_columns(Source& source, const std::vector<ast::Name>& aliases) {
  for (size_t i = 0; i < aliases.size(); ++i) {
    if (i == source.columns.size()) {
      fail_binding(aliases[i].position, "there are {} names for {} columns", aliases.size(), i);
    }
    source.columns[i].name = aliases[i].text;
  }
}

}  // namespace

TablePtr table_named(const ast::Name& name, const Snapshot& tables) {
  return at(name.position,
            [&] { return tables.at(find_table(tables, name.text).definition.name); });
}

Source QueryBinder::bind_from(std::span<const ast::TableReference> from, Scope* outer) {
  if (from.empty()) {
    return {builder_.one_row()};
  }
  Source all = bind_source(from[0], outer, outer);
  for (const ast::TableReference& table : from.subspan(1)) {
    Scope lateral{outer, all.columns, "FROM"};
    const Source next = bind_source(table, outer, &lateral);
    all.node = builder_.node(Join(), {all.node, next.node});
    append_columns(all.columns, next.columns, table.position);
  }
  return all;
}

Source QueryBinder::bind_source(const ast::TableReference& table, Scope* outer, Scope* lateral) {
  const Level level(*this, table.position);
  Source source;
  if (const auto* name = std::get_if<ast::NamedTable>(&table.source)) {
    source = name->schema.empty() ? bind_named_table(*name, table)
                                  : bind_system_table(*name, table.position);
    name_table(source, name->name);
  } else if (const auto* function = std::get_if<ast::TableFunction>(&table.source)) {
    source = bind_table_function(table, lateral);
    name_table(source, function->name);
  } else if (const auto* derived = std::get_if<ast::DerivedTable>(&table.source)) {
    source = table_of(bind_query(*derived->query, derived->lateral ? lateral : outer));
  } else {
    source = bind_join(std::get<ast::JoinedTable>(table.source), table.position, outer, lateral);
  }
  if (!table.alias.text.empty()) {
    name_table(source, table.alias.text);
    name_columns(source, table.column_aliases);
  }
  return source;
}

Source QueryBinder::bind_named_table(const ast::NamedTable& name,
                                     const ast::TableReference& reference) {
  std::vector<std::string> common_names;
  for (CommonTable* common = innermost_common_table_; common; common = common->previous) {
    if (common->definition->name.text == name.name) {
      Source source = table_of(read_common_table(*common));
      name_columns(source, common->definition->column_aliases);
      return source;
    }
    common_names.push_back(common->definition->name.text);
  }
  if (!context_.tables.contains(name.name)) {
    if (const std::string hint = suggestion(name.name, common_names); !hint.empty()) {
      fail_binding(reference.position, "table \"{}\" does not exist{}", name.name, hint);
    }
  }
  const TablePtr table = table_named({name.name, reference.position}, context_.tables);
  const std::string& alias = reference.alias.text;
  return scan_source(table, alias.empty() ? name.name : alias, builder_);
}

Source QueryBinder::bind_system_table(const ast::NamedTable& name, Position position) {
  const std::string full_name = name.schema + "." + name.name;
  std::vector<std::string> names;
  for (const SystemTable& table : context_.system_tables) {
    names.push_back("system." + table.name);
    if (names.back() != full_name) {
      continue;
    }
    Source source;
    Values values{.rows = table.rows(context_.path.database)};
    for (const ColumnDefinition& column : table.columns) {
      values.columns.push_back(builder_.column(column.name, column.type));
      source.columns.push_back({.name = column.name, .column = values.columns.back()});
    }
    source.node = builder_.node(std::move(values));
    return source;
  }
  fail_binding(position, "table \"{}\" does not exist{}", full_name, suggestion(full_name, names));
}

// Outputs with one definition share a column, but a grouping set may keep one and blank the other.
Source QueryBinder::table_of(Relation relation) {
  Map copies;
  ColumnSet seen;
  for (Relation::Output& output : relation.outputs) {
    if (seen.contains(output.column.id)) {
      const ExprPtr original = make_column(output.column);
      output.column = builder_.column(output.name, output.column.type);
      copies.columns.push_back({output.column, original});
    }
    seen.insert(output.column.id);
  }
  relation.node = builder_.map(relation.node, std::move(copies));
  return source_of(relation);
}

Source QueryBinder::source_of(const Relation& relation) {
  Source source{relation.node};
  for (const Relation::Output& output : relation.outputs) {
    source.columns.push_back({.name = output.name, .column = output.column});
  }
  return source;
}

}  // namespace crosswind::sql
