// WITH RECURSIVE. The first part gives the columns their types. Where the recursive part gives
// wider ones it is bound again with those, so that no value is ever rounded or cut to fit.
#include "sql/bind/recursion.h"

#include <algorithm>

namespace crosswind::sql {
namespace {

// From SMALLINT to DOUBLE is four steps.
constexpr int kMostWidenings = 5;

const ast::SetOperation& union_of(const ast::Query& query, const ast::Name& name) {
  using enum ast::SetOperation::Kind;
  const auto* operation = std::get_if<ast::SetOperation>(&query.body);
  if (operation == nullptr || operation->operands.size() == 1 ||
      (operation->kind != Union && operation->kind != UnionAll)) {
    fail_binding(name.position, "\"{}\" reads itself, so it must be a UNION or a UNION ALL",
                 name.text);
  }
  if (!query.order_by.empty() || query.limit || query.offset) {
    fail_unsupported(name.position, "ORDER BY, LIMIT and OFFSET on a recursive query");
  }
  return *operation;
}

// The first column that `wider` has in another type, if any.
const Relation::Output* first_widened(const Relation& narrower, const Relation& wider) {
  const auto type_of = [](const Relation::Output& output) { return output.column.type; };
  const auto found =
      std::ranges::mismatch(narrower.outputs, wider.outputs, {}, type_of, type_of).in2;
  return found == wider.outputs.end() ? nullptr : &*found;
}

// A decimal takes all the digits that there are, since each sum would ask for one more.
Relation with_wide_decimals(Relation relation, PlanBuilder& builder) {
  Projection projection(builder, relation.node);
  for (Relation::Output& output : relation.outputs) {
    if (const Type type = output.column.type; type.id == TypeId::Decimal) {
      const Type wide = Type::decimal(kMaxDecimalDigits, type.scale);
      output.column = projection.add(make_cast(make_column(output.column), wide), output.name);
    }
  }
  relation.node = projection.finish();
  return relation;
}

}  // namespace

Relation QueryBinder::bind_recursive(CommonTable& table) {
  const ast::Name& name = table.definition->name;
  const Level level(*this, name.position);
  const ast::SetOperation& operation = union_of(*table.definition->query, name);
  const std::span<const ast::QueryPtr> queries = operation.operands;
  Recursion recursion{builder_.column(name.text, kBoolean).id};
  table.recursion = &recursion;
  innermost_common_table_ = &table;
  declare_common_tables(*table.definition->query, table.outer);

  std::vector<Relation> parts;
  for (const ast::QueryPtr& query : queries.first(queries.size() - 1)) {
    add_operand(parts, bind_query(*query, table.outer), query->position);
  }
  match_column_types(parts, "UNION");
  Relation start = parts.size() == 1 ? parts[0] : union_all(parts);
  const std::vector<ast::Name>& aliases = table.definition->column_aliases;
  for (size_t i = 0; i < std::min(aliases.size(), start.outputs.size()); ++i) {
    start.outputs[i].name = aliases[i].text;
  }
  for (int widenings = 0;; ++widenings) {
    start = with_wide_decimals(std::move(start), builder_);
    recursion.outputs = start.outputs;
    parts = {start};
    add_operand(parts, bind_query(*queries.back(), table.outer), queries.back()->position);
    match_column_types(parts, "UNION");
    const Relation::Output* widened = first_widened(start, parts[0]);
    if (widened == nullptr) {
      break;
    }
    if (widenings == kMostWidenings) {
      fail_binding(parts[1].outputs[widened - parts[0].outputs.data()].position,
                   "each round gives this more digits after the point; round or cast it");
    }
    start = parts[0];
  }
  table.recursion = nullptr;

  Relation result = union_all(parts);
  const UnionAll& all = *result.node->as<UnionAll>();
  const bool distinct = operation.kind == ast::SetOperation::Kind::Union;
  result.node = builder_.node(RecursiveUnion{recursion.id, all.columns, all.sources, distinct},
                              result.node->inputs);
  return result;
}

Relation QueryBinder::read_last_round(CommonTable& table) {
  Recursion& recursion = *table.recursion;
  const ast::Name& name = table.definition->name;
  if (recursion.outputs.empty()) {
    fail_binding(name.position, "only the last part of \"{}\" may read it", name.text);
  }
  ++recursion.reads;
  Relation relation{.outputs = recursion.outputs};
  for (Relation::Output& output : relation.outputs) {
    output.column = builder_.column(output.name, output.column.type);
  }
  relation.node = builder_.node(LastRound{recursion.id, relation.columns()});
  return relation;
}

}  // namespace crosswind::sql
