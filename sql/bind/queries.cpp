// A whole query: WITH, set operations and LIMIT.
#include "core/query_context.h"
#include "expression/evaluate.h"
#include "sql/bind/query_binder.h"
#include "sql/bind/recursion.h"

namespace crosswind::sql {

std::vector<ColumnRef> Relation::columns() const {
  std::vector<ColumnRef> columns;
  for (const Output& output : outputs) {
    columns.push_back(output.column);
  }
  return columns;
}

void add_operand(std::vector<Relation>& operands, Relation operand, Position position) {
  if (!operands.empty() && operand.outputs.size() != operands[0].outputs.size()) {
    fail_binding(position, "this query has {} columns, but the one before it has {}",
                 operand.outputs.size(), operands[0].outputs.size());
  }
  operands.push_back(std::move(operand));
}

QueryBinder::QueryBinder(const BindContext& context)
    : context_(context),
      builder_(context.query != nullptr ? std::string_view(context.query->settings().text(kHints))
                                        : std::string_view()) {}

Relation QueryBinder::bind_query(const ast::Query& query, Scope* outer) {
  const Level level(*this, query.position);
  const Naming::Block block(
      builder_.naming(), query.hints,
      view_ != nullptr ? std::string_view(view_->view->text) : context_.source);
  CommonTable* const enclosing = innermost_common_table_;
  declare_common_tables(query, outer);
  Relation relation;
  if (const auto* select = std::get_if<ast::Select>(&query.body)) {
    relation = bind_select(*select, query.order_by, outer);
  } else if (const auto* values = std::get_if<ast::ValuesList>(&query.body)) {
    relation = bind_order(bind_values(*values, outer), query.order_by, outer);
  } else {
    relation = bind_order(bind_set_operation(std::get<ast::SetOperation>(query.body), outer),
                          query.order_by, outer);
  }
  relation.node = bind_limit(query, relation.node);
  refuse_unread_hints(enclosing);
  innermost_common_table_ = enclosing;
  return relation;
}

Relation QueryBinder::bind_apart(const ast::Query& query) {
  CommonTable* const in_view = std::exchange(innermost_common_table_, nullptr);
  Relation relation = bind_query(query, nullptr);
  innermost_common_table_ = in_view;
  return relation;
}

Plan QueryBinder::finish(const Relation& relation) {
  std::vector<ResultColumn> result;
  for (const Relation::Output& output : relation.outputs) {
    result.push_back({std::string(output.name), output.column});
  }
  return builder_.finish(relation.node, std::move(result));
}

void QueryBinder::declare_common_tables(const ast::Query& query, Scope* outer) {
  for (const ast::CommonTable& table : query.with) {
    for (const ast::CommonTable* earlier = query.with.data(); earlier != &table; ++earlier) {
      if (earlier->name.text == table.name.text) {
        fail_binding(table.name.position, "WITH defines \"{}\" twice", table.name.text);
      }
    }
    common_tables_.push_back({&table, innermost_common_table_, outer});
    innermost_common_table_ = &common_tables_.back();
  }
}

// Of the WITH queries that have been declared since `enclosing`.
void QueryBinder::refuse_unread_hints(const CommonTable* enclosing) const {
  for (const CommonTable* table = innermost_common_table_; table != enclosing;
       table = table->previous) {
    if (const ast::Name& name = table->definition->name;
        table->definition->has_hints && !table->is_read) {
      throw ErrorAt(name.position, ErrorKind::Directive,
                    "the hints in \"{}\" cannot be obeyed, since nothing reads it", name.text);
    }
  }
}

// A query with one reader, or one that is correlated, is bound afresh where it is read.
Relation QueryBinder::read_common_table(CommonTable& table) {
  if (table.recursion != nullptr) {
    return read_last_round(table);
  }
  const ast::CommonTable& definition = *table.definition;
  table.is_read = true;
  // The last round of a recursion around it counts as an outer column does.
  const auto outer_references = [&] {
    size_t references = references_to(table.outer);
    for (const CommonTable* around = table.previous; around; around = around->previous) {
      references += around->recursion != nullptr ? around->recursion->reads : 0;
    }
    return references;
  };
  if (!table.shared_index) {
    const size_t references = outer_references();
    CommonTable* const reader_view = std::exchange(innermost_common_table_, table.previous);
    Relation relation = definition.reads_itself ? bind_recursive(table)
                                                : bind_query(*definition.query, table.outer);
    innermost_common_table_ = reader_view;
    const bool shares = definition.materialized.value_or(definition.readers > 1);
    if (!shares || outer_references() != references) {
      return relation;
    }
    table.shared_index = builder_.share(relation.node);
    builder_.naming().note_shared();
    table.outputs = std::move(relation.outputs);
  }
  SharedScan scan{.index = *table.shared_index, .pinned = definition.materialized.has_value()};
  Relation relation{.outputs = table.outputs};
  for (Relation::Output& output : relation.outputs) {
    scan.columns.push_back({builder_.column(output.name, output.column.type), output.column.id});
    output.column = scan.columns.back().column;
  }
  relation.node = builder_.node(std::move(scan));
  return relation;
}

Relation QueryBinder::bind_set_operation(const ast::SetOperation& operation, Scope* outer) {
  using enum ast::SetOperation::Kind;
  std::vector<Relation> operands;
  for (const ast::QueryPtr& query : operation.operands) {
    add_operand(operands, bind_query(*query, outer), query->position);
  }
  if (operands.size() == 1) {
    return std::move(operands[0]);
  }
  const bool is_union = operation.kind == Union || operation.kind == UnionAll;
  match_column_types(operands, is_union ? "UNION" : "INTERSECT or EXCEPT");
  Relation result =
      is_union ? union_all(operands) : Relation{operands[0].node, operands[0].outputs};
  for (size_t i = 1; !is_union && i < operands.size(); ++i) {
    result.node = match_rows(result, operands[i], operation.kind);
  }
  if (operation.kind == Union || operation.kind == Intersect || operation.kind == Except) {
    result.node = builder_.distinct(result.node, result.columns());
  }
  return result;
}

// With ALL, equal rows are numbered, so that each on the right matches only one on the left.
NodePtr QueryBinder::match_rows(const Relation& left, const Relation& right,
                                ast::SetOperation::Kind kind) {
  using enum ast::SetOperation::Kind;
  Join join{kind == Intersect || kind == IntersectAll ? JoinKind::Semi : JoinKind::Anti};
  for (size_t c = 0; c < left.outputs.size(); ++c) {
    join.predicates.push_back(
        compare(Comparison::NotDistinct, left.outputs[c].operand(), right.outputs[c].operand()));
  }
  if (kind == Intersect || kind == Except) {
    return builder_.node(std::move(join), {left.node, right.node});
  }
  const auto [left_rows, left_number] = builder_.numbered(left.node, left.columns());
  const auto [right_rows, right_number] = builder_.numbered(right.node, right.columns());
  join.predicates.push_back(make_compare(Comparison::Equal, left_number, right_number));
  return builder_.node(std::move(join), {left_rows, right_rows});
}

void QueryBinder::match_column_types(std::span<Relation> operands, std::string_view clause) {
  std::vector<ExprList> columns;
  for (size_t c = 0; c < operands[0].outputs.size(); ++c) {
    Operands column;
    for (const Relation& operand : operands) {
      column.push_back(operand.outputs[c].operand());
    }
    columns.push_back(cast_together(column, clause));
  }
  for (size_t i = 0; i < operands.size(); ++i) {
    Projection projection(builder_, operands[i].node);
    for (size_t c = 0; c < columns.size(); ++c) {
      Relation::Output& output = operands[i].outputs[c];
      if (output.column.type != columns[c][i]->type) {
        output.column = projection.add(columns[c][i], output.name);
      }
      output.literal = nullptr;
    }
    operands[i].node = projection.finish();
  }
}

Relation QueryBinder::union_all(std::span<const Relation> operands) {
  Relation result{.outputs = operands[0].outputs};
  for (Relation::Output& output : result.outputs) {
    output.column = builder_.column(output.name, output.column.type);
  }
  UnionAll all{result.columns()};
  std::vector<NodePtr> inputs;
  for (const Relation& operand : operands) {
    inputs.push_back(operand.node);
    std::vector<ColumnId>& sources = all.sources.emplace_back();
    for (const Relation::Output& output : operand.outputs) {
      sources.push_back(output.column.id);
    }
  }
  result.node = builder_.node(std::move(all), std::move(inputs));
  return result;
}

NodePtr QueryBinder::bind_limit(const ast::Query& query, NodePtr input) {
  const Limit limit{bind_row_count(query.limit, "LIMIT"),
                    bind_row_count(query.offset, "OFFSET").value_or(0)};
  return limit.count || limit.offset > 0 ? builder_.node(limit, {input}) : input;
}

std::optional<uint64_t> QueryBinder::bind_row_count(const std::optional<ast::Expression>& count,
                                                    std::string_view clause) {
  if (!count) {
    return std::nullopt;
  }
  Scope scope{.clause = clause};
  const ExprPtr expr = resolve(bind(*count, scope), kBigInt);
  if (!scope.subqueries.empty()) {
    fail_unsupported(count->position, fmt::format("subqueries in {}", clause));
  }
  if (!expr->type.is_number()) {
    fail_binding(count->position, "{} needs a number, not {}", clause, expr->type.to_string());
  }
  const Value value = at(count->position, [&] {
    return expr->kind == ExprKind::Constant && expr->type.is_integer()
               ? expr->constant
               : evaluate(make_cast(expr, kBigInt));
  });
  if (value.is_null()) {
    return std::nullopt;
  }
  if (value.as_integer() < 0) {
    fail_binding(count->position, "{} must not be negative", clause);
  }
  return static_cast<uint64_t>(value.as_integer());
}

}  // namespace crosswind::sql
