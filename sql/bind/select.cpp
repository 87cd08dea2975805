// One SELECT and its ORDER BY. From the bottom up, its plan is
//
//   FROM, WHERE, [Map of keys, Aggregate, HAVING], [Map of keys, Window, ..., QUALIFY],
//   Map of the select list, [DISTINCT], [Sort]
//
// with each subquery joined just below the operator that reads it.
#include <algorithm>
#include <cctype>

#include "sql/bind/grouping.h"
#include "sql/bind/query_binder.h"
#include "sql/bind/windowing.h"

namespace crosswind::sql {
namespace {

constexpr std::string_view kUnnamed = "?column?";

// As PostgreSQL names a column that has no alias.
std::string_view implied_name(const ast::Expression& expression) {
  switch (expression.kind) {
    case ast::Kind::Column:
      return expression.text;
    case ast::Kind::Call:
      return !std::isalpha(static_cast<unsigned char>(expression.text[0])) ||
                     expression.text.ends_with("like")
                 ? kUnnamed
                 : expression.text;
    case ast::Kind::Cast: {
      const std::string_view inner = implied_name(expression.children[0]);
      return inner == kUnnamed ? expression.text : inner;
    }
    case ast::Kind::Case:
    case ast::Kind::SimpleCase:
      return "case";
    case ast::Kind::Exists:
      return "exists";
    case ast::Kind::Subquery:
      if (const auto* select = std::get_if<ast::Select>(&expression.query->body)) {
        const ast::SelectItem& item = select->items[0];
        return item.alias.empty() ? implied_name(item.expression) : item.alias;
      }
      return kUnnamed;
    default:
      return kUnnamed;
  }
}

bool is_bare_name(const ast::Expression& expression) {
  return expression.kind == ast::Kind::Column && expression.qualifier.empty();
}

// Removes the subqueries of one stage, and gives them.
std::vector<Subquery> take_stage(std::vector<Subquery>& subqueries, Subquery::Stage stage) {
  const auto is_due = [&](const Subquery& subquery) { return subquery.stage == stage; };
  std::vector<Subquery> due;
  std::ranges::copy_if(subqueries, std::back_inserter(due), is_due);
  std::erase_if(subqueries, is_due);
  return due;
}

void set_order(Relation& relation, std::span<const ast::OrderItem> order_by,
               std::span<const size_t> sort_items) {
  for (size_t i = 0; i < order_by.size(); ++i) {
    relation.order.push_back(
        {relation.outputs[sort_items[i]].column, order_by[i].descending, order_by[i].nulls_first});
  }
}

}  // namespace

Relation QueryBinder::bind_select(const ast::Select& select,
                                  std::span<const ast::OrderItem> order_by, Scope* outer) {
  const Source from = bind_from(select.from, outer);
  Scope scope{outer, from.columns};
  NodePtr node = from.node;
  const auto join_subqueries = [&](Subquery::Stage stage) {
    std::vector<Subquery> due = take_stage(scope.subqueries, stage);
    return builder_.join_all(node, due);
  };
  if (select.where) {
    scope.clause = "WHERE";
    const ExprPtr condition = bind_condition(*select.where, scope, "WHERE");
    node = builder_.filter(builder_.join_all(node, scope.subqueries), condition);
  }

  std::vector<Item> items = expand_items(select, scope);
  const size_t width = items.size();
  Grouping grouping(builder_, node);
  bind_group_by(select, items, scope, grouping);
  scope.grouping = &grouping;
  ExprPtr having = bind_having(select, scope);
  Windowing windowing(builder_, select.windows);
  scope.windowing = &windowing;
  for (Item& item : items) {
    bind_item(item, scope);
  }
  ExprPtr qualify = bind_qualify(select, scope);
  const std::vector<size_t> sort_items = bind_sort_items(order_by, items, width, scope);
  const std::vector<size_t> key_items = bind_sort_items(select.distinct_on, items, width, scope);
  if (select.distinct && items.size() > width) {
    fail_binding(items[width].value.position,
                 "with SELECT DISTINCT, ORDER BY can use only what the select list has");
  }

  if (!select.grouping_sets.empty() || select.having || scope.aggregate_calls > 0) {
    std::vector<ExprPtr*> expressions = windowing.expressions();
    for (Item& item : items) {
      expressions.push_back(&item.value.expr);
    }
    expressions.insert(expressions.end(), {&having, &qualify});
    node = grouping.apply(scope, expressions);
  }
  node = builder_.filter(join_subqueries(Subquery::Stage::Having), having);
  node = windowing.apply(join_subqueries(Subquery::Stage::Windows));
  node = builder_.filter(join_subqueries(Subquery::Stage::SelectList), qualify);
  Relation relation = project(node, items);
  set_order(relation, order_by, sort_items);
  if (select.distinct) {
    relation.node = builder_.distinct(relation.node, relation.columns());
  } else if (!key_items.empty()) {
    relation.node = first_of_each(relation, key_items);
  }
  relation.node = sorted(relation);
  relation.outputs.resize(width);
  return relation;
}

// Its subqueries come first: those of the select list must not fail on a group that it rejects.
ExprPtr QueryBinder::bind_having(const ast::Select& select, Scope& scope) {
  scope.clause = "HAVING";
  ExprPtr having = select.having ? bind_condition(*select.having, scope, "HAVING") : make_and({});
  for (Subquery& subquery : scope.subqueries) {
    subquery.stage = Subquery::Stage::Having;
  }
  return having;
}

ExprPtr QueryBinder::bind_qualify(const ast::Select& select, Scope& scope) {
  scope.aliases = select.items;
  ExprPtr qualify =
      select.qualify ? bind_condition(*select.qualify, scope, "QUALIFY") : make_and({});
  scope.aliases = {};
  return qualify;
}

// DISTINCT ON.
NodePtr QueryBinder::first_of_each(const Relation& relation, std::span<const size_t> key_items) {
  std::vector<ColumnRef> keys;
  for (const size_t item : key_items) {
    keys.push_back(relation.outputs[item].column);
  }
  std::vector<SortKey> order = relation.order;
  std::erase_if(order, [&](const SortKey& key) { return contains(keys, key.column.id); });
  const auto [rows, number] = builder_.numbered(relation.node, std::move(keys), std::move(order));
  return builder_.filter(rows, make_compare(Comparison::Equal, number, integer_constant(1)));
}

// The ORDER BY of anything but a SELECT sees only the result.
Relation QueryBinder::bind_order(Relation relation, std::span<const ast::OrderItem> order_by,
                                 Scope* outer) {
  if (order_by.empty()) {
    return relation;
  }
  const Source source = source_of(relation);
  Scope scope{outer, source.columns, "this ORDER BY"};
  std::vector<Item> items;
  for (const Relation::Output& output : relation.outputs) {
    items.push_back({output.name, {make_column(output.column), output.position}});
  }
  const std::vector<size_t> sort_items = bind_sort_items(order_by, items, items.size(), scope);
  Relation result = project(builder_.join_all(source.node, scope.subqueries), items);
  set_order(result, order_by, sort_items);
  result.node = sorted(result);
  result.outputs.resize(relation.outputs.size());
  return result;
}

// The items stay unbound, since GROUP BY has the first claim on those that it names.
std::vector<QueryBinder::Item> QueryBinder::expand_items(const ast::Select& select, Scope& scope) {
  std::vector<Item> items;
  for (const auto& [expression, alias] : select.items) {
    const Operand unbound{.position = expression.position};
    if (expression.kind != ast::Kind::Star) {
      items.push_back({alias.empty() ? implied_name(expression) : alias, unbound, &expression});
      continue;
    }
    const std::string& table = expression.qualifier;
    if (!table.empty() && !scope.has_table(table, expression.path)) {
      scope.fail_unknown(expression);
    }
    if (scope.columns.empty()) {
      fail_binding(expression.position, "SELECT * needs a FROM clause");
    }
    for (const NamedColumn& column : scope.columns) {
      if (table.empty() ? !column.merged : column.is_of(table, expression.path)) {
        items.push_back({column.name, unbound, nullptr, &column});
      }
    }
  }
  return items;
}

void QueryBinder::bind_item(Item& item, Scope& scope) {
  if (item.value.expr) {
    return;
  }
  if (item.syntax) {
    item.value = bind(*item.syntax, scope);
  } else {
    item.value.expr = make_column(scope.use(*item.column, item.value.position, builder_));
  }
}

void QueryBinder::bind_group_by(const ast::Select& select, std::vector<Item>& items, Scope& scope,
                                Grouping& grouping) {
  scope.clause = "GROUP BY";
  for (const ast::Expression& key : select.group_by) {
    // Unlike in ORDER BY, a column of the input goes before an alias.
    const bool is_input = is_bare_name(key) && scope.find("", key.text, key.position);
    if (const auto item = is_input ? std::nullopt : find_item(key, items, scope)) {
      grouping.add_key(items[*item].value.expr, items[*item].name);
    } else {
      grouping.add_key(bind(key, scope).expr, implied_name(key));
    }
  }
  grouping.set_sets(select.grouping_sets);
  grouping.subqueries() = std::exchange(scope.subqueries, {});
  scope.uses.clear();
}

// The item that a position or a bare name stands for, which is then bound.
std::optional<size_t> QueryBinder::find_item(const ast::Expression& reference,
                                             std::span<Item> items, Scope& scope) {
  if (reference.kind == ast::Kind::Number || reference.kind == ast::Kind::String) {
    const Value number = bind(reference, scope).expr->constant;
    if (!number.type().is_integer() || number.as_integer() < 1 ||
        number.as_integer() > std::ssize(items)) {
      fail_binding(reference.position, "{} is not a position in the select list, which has {}",
                   number.to_sql(), items.size());
    }
    const auto index = static_cast<size_t>(number.as_integer() - 1);
    bind_item(items[index], scope);
    return index;
  }
  std::optional<size_t> found;
  for (size_t i = 0; is_bare_name(reference) && i < items.size(); ++i) {
    if (items[i].name != reference.text) {
      continue;
    }
    bind_item(items[i], scope);
    if (found && !same(items[*found].value.expr, items[i].value.expr)) {
      fail_binding(reference.position, "\"{}\" is ambiguous: the select list has it twice",
                   reference.text);
    }
    found = found.value_or(i);
  }
  return found;
}

// The item of each sort key. The first `width` are the select list, and any others are appended.
std::vector<size_t> QueryBinder::bind_sort_items(std::span<const ast::OrderItem> order_by,
                                                 std::vector<Item>& items, size_t width,
                                                 Scope& scope) {
  std::vector<size_t> sort_items;
  for (const ast::OrderItem& key : order_by) {
    std::optional<size_t> index = find_item(key.expression, {items.data(), width}, scope);
    if (!index) {
      const Operand value = bind(key.expression, scope);
      index = std::ranges::find_if(
                  items, [&](const Item& item) { return same(item.value.expr, value.expr); }) -
              items.begin();
      if (index == items.size()) {
        items.push_back({implied_name(key.expression), value});
      }
    }
    sort_items.push_back(*index);
  }
  return sort_items;
}

Relation QueryBinder::project(NodePtr input, std::span<const Item> items) {
  Projection projection(builder_, std::move(input));
  Relation relation;
  for (const Item& item : items) {
    const Operand& value = item.value;
    // A literal that is a key of grouping sets has become a column.
    const bool untyped = value.untyped && value.expr->kind == ExprKind::Constant;
    relation.outputs.push_back({item.name, projection.add(value.expr, item.name), value.position,
                                untyped ? value.expr : nullptr,
                                item.column && item.column->matches_any_case()});
  }
  relation.node = projection.finish();
  return relation;
}

NodePtr QueryBinder::sorted(const Relation& relation) {
  return relation.order.empty() ? relation.node
                                : builder_.node(Sort{relation.order}, {relation.node});
}

}  // namespace crosswind::sql
