// The entry points of the binder: queries, CREATE TABLE, INSERT and COPY.
#include "sql/statements.h"

#include <algorithm>
#include <numeric>

#include "core/text.h"
#include "sql/bind/query_binder.h"
#include "sql/parse/token_stream.h"

namespace crosswind::sql {
namespace {

std::vector<size_t> column_indexes(const TableDefinition& table,
                                   const std::vector<ast::Name>& names) {
  std::vector<std::string> columns;
  for (const ColumnDefinition& column : table.columns) {
    columns.push_back(column.name);
  }
  std::vector<size_t> indexes;
  for (const ast::Name& name : names) {
    const size_t index = std::ranges::find(columns, name.text) - columns.begin();
    if (index == columns.size()) {
      fail_binding(name.position, "table \"{}\" has no column \"{}\"{}", table.name, name.text,
                   suggestion(name.text, columns));
    }
    if (std::ranges::count(indexes, index) > 0) {
      fail_binding(name.position, "column \"{}\" is listed twice", name.text);
    }
    indexes.push_back(index);
  }
  return indexes;
}

void add_column(TableDefinition& table, ColumnDefinition column, Position position) {
  if (std::ranges::count(table.columns, column.name, &ColumnDefinition::name) > 0) {
    fail_binding(position, "table \"{}\" has a column \"{}\" already", table.name, column.name);
  }
  table.columns.push_back(std::move(column));
}

// The catalog checks that the columns are the other table's primary key, and of fitting types.
ForeignKey bind_foreign_key(const ast::ForeignKeyDeclaration& key, const TableDefinition& table,
                            const Snapshot& tables) {
  const TableDefinition& target =
      key.table.text == table.name ? table : table_named(key.table, tables)->definition;
  if (target.primary_key.empty()) {
    fail_binding(key.table.position, "table \"{}\" has no primary key to refer to", target.name);
  }
  return {column_indexes(table, key.columns), target.name,
          key.referenced_columns.empty() ? target.primary_key
                                         : column_indexes(target, key.referenced_columns)};
}

[[noreturn]] void fail_option(const ast::Option& option, std::string_view expected) {
  fail_binding(option.name.position, "option {} must be {}", option.name.text, expected);
}

[[noreturn]] void fail_unknown_option(const ast::Option& option,
                                      const std::vector<std::string>& known) {
  fail_binding(option.name.position, "there is no option \"{}\"{}", option.name.text,
               suggestion(option.name.text, known));
}

void apply_table_option(const ast::Option& option, TableDefinition& table) {
  if (option.name.text != "partition_rows") {
    fail_unknown_option(option, {"partition_rows"});
  }
  Int128 rows = 0;
  if (!parse_stored(kInteger, option.value.value_or(""), rows) || rows < 1) {
    fail_option(option, "a positive whole number");
  }
  table.partition_rows = static_cast<uint32_t>(rows);
}

void apply_copy_option(const ast::Option& option, ImportFile& file) {
  const std::string& name = option.name.text;
  const std::string value = option.value.value_or("");
  if (name == "format") {
    const std::string format = lower_case(value);
    if (format != "csv" && format != "parquet") {
      fail_option(option, "csv or parquet");
    }
    file.format = format == "csv" ? ImportFile::Format::Csv : ImportFile::Format::Parquet;
  } else if (name == "delimiter") {
    if (value.size() != 1 && value != "\\t") {
      fail_option(option, "one character, or '\\t' for a tab");
    }
    file.delimiter = value.size() == 1 ? value[0] : '\t';
  } else if (name == "header") {
    Int128 flag = 1;
    if (option.value && !parse_stored(kBoolean, value, flag)) {
      fail_option(option, "true or false");
    }
    file.header = flag != 0;
  } else if (name == "null") {
    if (!option.value) {
      fail_option(option, "a string");
    }
    file.null_text = value;
  } else {
    fail_unknown_option(option, {"format", "delimiter", "header", "null"});
  }
}

Plan bind_table_query(const ast::CreateTable& create, const BindContext& context,
                      TableDefinition& table) {
  QueryBinder binder(context);
  const Relation relation = binder.bind_query(*create.query, nullptr);
  const std::vector<ast::Name>& aliases = create.column_aliases;
  if (aliases.size() > relation.outputs.size()) {
    fail_binding(aliases.back().position, "there are {} names for {} columns", aliases.size(),
                 relation.outputs.size());
  }
  for (size_t i = 0; const Relation::Output& output : relation.outputs) {
    const ast::Name name =
        i < aliases.size() ? aliases[i++] : ast::Name{std::string(output.name), output.position};
    add_column(table, {name.text, output.column.type}, name.position);
  }
  return binder.finish(relation);
}

// The values of a plain VALUES list are cast one by one, and need no type in common.
Relation bind_inserted_rows(QueryBinder& binder, const ast::Query& query,
                            const TableDefinition& table, const std::vector<size_t>& indexes) {
  const auto* values = std::get_if<ast::ValuesList>(&query.body);
  if (!values || query.has_clauses()) {
    return binder.bind_query(query, nullptr);
  }
  std::vector<ColumnDefinition> targets;
  for (const size_t index : indexes) {
    targets.push_back(table.columns[index]);
  }
  return binder.bind_values(*values, nullptr, targets);
}

}  // namespace

TablePtr bind_table(const ast::Name& name, const BindContext& context);

BoundQuery bind_query(const ast::Query& query, const BindContext& context) {
  return showing_errors_in(context.source, [&] {
    QueryBinder binder(context);
    const Relation relation = binder.bind_query(query, nullptr);
    BoundQuery bound{binder.finish(relation)};
    const std::vector<ColumnRef> columns = relation.columns();
    for (const SortKey& key : relation.order) {
      const size_t index = std::ranges::find(columns, key.column) - columns.begin();
      bound.order_by.push_back(index < columns.size() ? std::optional(index) : std::nullopt);
    }
    return bound;
  });
}

BoundCreateTable bind_create_table(const ast::CreateTable& create, const BindContext& context) {
  return showing_errors_in(context.source, [&] {
    if (context.tables.contains(create.name.text)) {
      fail_binding(create.name.position, "table \"{}\" already exists", create.name.text);
    }
    BoundCreateTable bound{{create.name.text}};
    TableDefinition& table = bound.definition;
    for (const auto& [name, type, not_null] : create.columns) {
      add_column(table, {name.text, type, not_null}, name.position);
    }
    table.primary_key = column_indexes(table, create.primary_key);
    for (const size_t index : table.primary_key) {
      table.columns[index].not_null = true;
    }
    for (const ast::ForeignKeyDeclaration& key : create.foreign_keys) {
      table.foreign_keys.push_back(bind_foreign_key(key, table, context.tables));
    }
    for (const ast::Option& option : create.options) {
      apply_table_option(option, table);
    }
    if (create.query) {
      bound.rows = bind_table_query(create, context, table);
    }
    return bound;
  });
}

Plan bind_insert(const ast::Insert& insert, const BindContext& context) {
  const TableDefinition& table = bind_table(insert.table, context)->definition;
  return showing_errors_in(context.source, [&] {
    std::vector<size_t> indexes = column_indexes(table, insert.columns);
    if (indexes.empty()) {
      indexes.resize(table.columns.size());
      std::iota(indexes.begin(), indexes.end(), 0);
    }
    QueryBinder binder(context);
    const Relation rows = bind_inserted_rows(binder, *insert.query, table, indexes);
    const size_t width = rows.outputs.size();
    if (width > indexes.size() || width < insert.columns.size()) {
      fail_binding(insert.query->position, "INSERT has {} values for {} columns", width,
                   indexes.size());
    }
    Projection projection(binder.builder(), rows.node);
    std::vector<ResultColumn> result;
    for (const ColumnDefinition& column : table.columns) {
      const size_t source = std::ranges::find(indexes, result.size()) - indexes.begin();
      const ExprPtr value = source < width ? as_value_of(rows.outputs[source].operand(), column)
                                           : null_constant(column.type);
      result.push_back({column.name, projection.add(value, column.name)});
    }
    return binder.builder().finish(projection.finish(), std::move(result));
  });
}

ImportFile bind_copy(const ast::Copy& copy, const BindContext& context) {
  bind_table(copy.table, context);
  return showing_errors_in(context.source, [&] {
    ImportFile file{copy.path};
    for (const ast::Option& option : copy.options) {
      apply_copy_option(option, file);
    }
    return file;
  });
}

TablePtr bind_table(const ast::Name& name, const BindContext& context) {
  return showing_errors_in(context.source, [&] { return table_named(name, context.tables); });
}

}  // namespace crosswind::sql
