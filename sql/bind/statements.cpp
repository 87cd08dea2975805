// The entry points of the binder for queries and for statements that move rows.
#include <algorithm>
#include <numeric>

#include "sql/bind/lookup.h"
#include "sql/bind/query_binder.h"

namespace crosswind::sql {
namespace {

template <class Copy>
ImportFile file_of(const Copy& copy, const BindContext& context) {
  return showing_errors_in(context.source, [&] {
    ImportFile file{copy.path};
    for (const ast::Option& option : copy.options) {
      at(option.name.position, [&] { set_option(file, option.name.text, option.value); });
    }
    return file;
  });
}

// Each DEFAULT has been bound as a NULL.
NodePtr with_defaults(const NodePtr& bound, const ast::ValuesList& written,
                      const TableDefinition& table, const std::vector<size_t>& indexes,
                      PlanBuilder& builder) {
  std::optional<Values> filled;
  for (size_t r = 0; r < written.rows.size(); ++r) {
    const std::vector<ast::Expression>& row = written.rows[r].children;
    for (size_t c = 0; c < row.size(); ++c) {
      if (!ast::is_default(row[c])) {
        continue;
      }
      if (!bound->as<Values>()) {
        fail_unsupported(row[c].position, "VALUES lists with both DEFAULT and a subquery");
      }
      (filled ? *filled : filled.emplace(*bound->as<Values>())).rows[r][c] =
          table.default_of(indexes[c]);
    }
  }
  return filled ? builder.node(std::move(*filled)) : bound;
}

// The values of a plain VALUES list are cast one by one, and need no type in common.
Relation bind_inserted_rows(QueryBinder& binder, const ast::Query& query, std::string_view source,
                            const TableDefinition& table, const std::vector<size_t>& indexes) {
  const auto* values = std::get_if<ast::ValuesList>(&query.body);
  if (!values || query.has_clauses()) {
    return binder.bind_query(query, nullptr);
  }
  std::vector<ColumnDefinition> targets;
  for (const size_t index : indexes) {
    targets.push_back(table.columns[index]);
  }
  const Naming::Block block(binder.builder().naming(), query.hints, source);
  Relation rows = binder.bind_values(*values, nullptr, targets);
  if (rows.outputs.size() <= indexes.size()) {
    rows.node = with_defaults(rows.node, *values, table, indexes, binder.builder());
  }
  return rows;
}

}  // namespace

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

Plan bind_insert(const ast::Insert& insert, const BindContext& context) {
  return showing_errors_in(context.source, [&] {
    const TableDefinition& table = table_to_write(insert.table, context)->definition;
    std::vector<size_t> indexes = column_indexes(table, insert.columns);
    if (indexes.empty()) {
      indexes.resize(table.columns.size());
      std::iota(indexes.begin(), indexes.end(), 0);
    }
    QueryBinder binder(context);
    const Relation rows = bind_inserted_rows(binder, *insert.query, context.source, table, indexes);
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
                                           : make_constant(table.default_of(result.size()));
      result.push_back({column.name, projection.add(value, column.name)});
    }
    return in_cluster_order(binder.builder().finish(projection.finish(), std::move(result)), table);
  });
}

Plan bind_change(const ast::Change& change, const BindContext& context) {
  return showing_errors_in(context.source,
                           [&] { return QueryBinder(context).bind_change(change); });
}

ImportFile bind_copy(const ast::Copy& copy, const BindContext& context) {
  return file_of(copy, context);
}

ImportFile bind_copy(const ast::CopyTo& copy, const BindContext& context) {
  return file_of(copy, context);
}

}  // namespace crosswind::sql
