#include "sql/bind/grouping.h"

#include <algorithm>

namespace crosswind::sql {
namespace {

// A cast that merges no values can wait until after grouping. It has to for a DATE that is cast
// to a TIMESTAMP, since comparisons and date functions look through that cast.
const ExprPtr& without_casts(const ExprPtr& expr) {
  const bool can_wait = expr->kind == ExprKind::Cast && !expr->type.is_float() &&
                        casts_implicitly(expr->children[0]->type, expr->type);
  return can_wait ? without_casts(expr->children[0]) : expr;
}

// People aggregate a sorted subquery and expect its order.
WindowKeys::Ordering order_of(const Node& node) {
  if (node.as<Map>() || node.as<Filter>() || node.as<Limit>()) {
    return order_of(*node.inputs[0]);
  }
  WindowKeys::Ordering order;
  if (const auto* sort = node.as<Sort>()) {
    for (const auto& [column, descending, nulls_first] : sort->keys) {
      order.push_back({make_column(column), descending, nulls_first});
    }
  }
  return order;
}

}  // namespace

void Grouping::add_key(ExprPtr expression, std::string_view name) {
  keys_.push_back({std::move(expression), name});
}

// A key that is written several times is one key.
void Grouping::set_sets(const ast::GroupingSets& sets) {
  sets_.count = std::max<size_t>(sets.size(), 1);
  std::vector<size_t> merged;
  for (Key& key : std::exchange(keys_, {})) {
    const auto is_twin = [&](const Key& other) { return same(other.expression, key.expression); };
    merged.push_back(std::ranges::find_if(keys_, is_twin) - keys_.begin());
    if (merged.back() == keys_.size()) {
      key.in_set.resize(sets_.count);
      keys_.push_back(std::move(key));
    }
  }
  for (size_t set = 0; set < sets.size(); ++set) {
    for (const size_t key : sets[set]) {
      keys_[merged[key]].in_set[set] = true;
    }
  }
}

ExprPtr Grouping::mask_of(const Operands& arguments) {
  std::vector<int32_t> values(sets_.count);
  for (const Operand& argument : arguments) {
    const auto key = std::ranges::find_if(
        keys_, [&](const Key& one) { return same(one.expression, argument.expr); });
    if (key == keys_.end()) {
      fail_binding(argument.position, "an argument of GROUPING must be a key of this GROUP BY");
    }
    for (size_t set = 0; set < sets_.count; ++set) {
      values[set] = values[set] * 2 + (key->in_set[set] ? 0 : 1);
    }
  }
  if (sets_.count == 1) {
    return integer_constant(0);
  }
  const auto known = std::ranges::find(sets_.masks, values, &GroupingSets::Mask::values);
  if (known != sets_.masks.end()) {
    return make_column(known->column);
  }
  sets_.masks.push_back({builder_.column("grouping", kInteger), std::move(values)});
  return make_column(sets_.masks.back().column);
}

ExprPtr Grouping::accumulate(Accumulator accumulator, ExprPtr argument) {
  return add_output(accumulator, std::move(argument), false);
}

ExprPtr Grouping::accumulate_distinct(Accumulator accumulator, const ExprPtr& argument) {
  return add_output(accumulator, argument, true);
}

ExprPtr Grouping::in_order(WindowKeys::Ordering order, Window::Output output) {
  output.frame.end.kind = FrameBound::Kind::UnboundedFollowing;
  output.first_row_only = true;
  const WindowKeys keys{.order = order.empty() ? order_of(*input_) : std::move(order)};
  return accumulate(Accumulator::Any, windows_.add(keys, std::move(output)));
}

ExprPtr Grouping::is_first_with(ExprList values) { return windows_.is_first({std::move(values)}); }

ExprPtr Grouping::common_value(const ExprPtr& value) {
  if (!reads_columns(value)) {
    return value;
  }
  common_values_.columns.push_back({builder_.column("fraction", value->type), value});
  return make_column(common_values_.columns.back().column);
}

ExprPtr Grouping::add_output(Accumulator accumulator, ExprPtr argument, bool distinct) {
  for (const Aggregate::Output& output : aggregate_.outputs) {
    if (output.accumulator == accumulator && output.distinct == distinct &&
        same(output.argument, argument)) {
      return make_column(output.column);
    }
  }
  const ColumnRef column =
      builder_.column(to_string(accumulator), accumulated_type(accumulator, argument->type));
  aggregate_.outputs.push_back({column, accumulator, std::move(argument), distinct});
  return make_column(column);
}

NodePtr Grouping::apply(Scope& scope, const std::vector<ExprPtr*>& expressions) {
  Projection projection(builder_, builder_.join_all(input_, subqueries_));
  make_key_columns(projection);
  for (ExprPtr* expression : expressions) {
    *expression = lift(*expression, scope);
  }
  for (Map::Output& value : common_values_.columns) {
    value.expression = lift(value.expression, scope);
  }
  for (Subquery& subquery : scope.subqueries) {
    subquery.node = lift(subquery.node);
    if (std::optional<Mark>& mark = subquery.join.mark; mark && mark->test) {
      mark->test = lift(mark->test, scope);
    }
  }
  for (const ColumnUse& use : scope.uses) {
    if (use.in_subquery) {
      require_grouped(use);
    }
  }
  if (!windows_.empty()) {
    return group_after_windows(projection.finish());
  }
  return sets_.count == 1 ? builder_.node(std::move(aggregate_), {projection.finish()})
                          : sets_.group(projection.finish(), std::move(aggregate_), builder_);
}

// The results of windows cannot be merged, so each grouping set needs its own copy of the rows.
NodePtr Grouping::group_after_windows(NodePtr input) {
  if (sets_.count > 1) {
    std::vector<ExprPtr*> arguments = windows_.expressions();
    for (Aggregate::Output& output : aggregate_.outputs) {
      arguments.push_back(&output.argument);
    }
    input = sets_.copy_rows(std::move(input), aggregate_.keys, arguments, builder_);
  }
  input = windows_.apply(builder_.map(input, std::move(common_values_)), aggregate_.keys);
  return builder_.node(std::move(aggregate_), {input});
}

void Grouping::make_key_columns(Projection& projection) {
  for (Key& key : keys_) {
    // Keys that differ only in a cast have to stay apart if some set has only one of them.
    const ExprPtr bare = without_casts(key.expression);
    if (std::ranges::none_of(keys_, [&](const Key& other) {
          return other.in_set != key.in_set && same(without_casts(other.expression), bare);
        })) {
      key.expression = bare;
    }
    key.column = projection.add(key.expression, key.name);
    if (std::ranges::count(key.in_set, false) > 0) {
      const ColumnRef input = std::exchange(key.column, builder_.column(key.name, key.column.type));
      sets_.keys.push_back({input, key.column, key.in_set});
    } else if (!contains(aggregate_.keys, key.column.id)) {
      aggregate_.keys.push_back(key.column);
    }
  }
}

// A key that some set lacks has a new column, which a correlated subquery must read too.
NodePtr Grouping::lift(const NodePtr& subquery) {
  if (sets_.keys.empty() || subquery->inputs.empty()) {
    return subquery;
  }
  std::vector<NodePtr> inputs;
  for (const NodePtr& input : subquery->inputs) {
    inputs.push_back(lift(input));
  }
  const auto lifted = [&](ColumnRef column) {
    const auto key = std::ranges::find(sets_.keys, column, &GroupingSets::Key::input);
    return key == sets_.keys.end() ? nullptr : make_column(key->output);
  };
  return builder_.node(
      with_expressions(subquery->op,
                       [&](const ExprPtr& expr) { return replace_columns(expr, lifted); }),
      std::move(inputs));
}

// With ROLLUP (a, a >= 1), the `a >= 1` within a BETWEEN is computed from the key a, and is not the
// second key, which is NULL in other groups.
bool Grouping::only_resembles_key(const ExprPtr& expr) const {
  bool reads_only_keys = true;
  for_each_column(expr, [&](ColumnRef column) {
    reads_only_keys =
        reads_only_keys && std::ranges::any_of(keys_, [&](const Key& key) {
          return key.expression->kind == ExprKind::Column && key.expression->column == column.id;
        });
  });
  return sets_.count > 1 && expr->kind != ExprKind::Column && reads_only_keys &&
         !builder_.is_written(expr);
}

ExprPtr Grouping::lift(const ExprPtr& expr, const Scope& scope) {
  for (const Key& key : keys_) {
    // Of equal constants, only the item that GROUP BY names is a key.
    if (expr->kind == ExprKind::Constant
            ? expr == key.expression && sets_.count > 1
            : same(key.expression, expr) && !only_resembles_key(expr)) {
      return make_column(key.column);
    }
  }
  if (expr->kind == ExprKind::Constant) {
    return expr;
  }
  if (expr->kind == ExprKind::Column) {
    for (const ColumnUse& use : scope.uses) {
      if (use.column.id == expr->column) {
        require_grouped(use);
      }
    }
    return expr;
  }
  ExprList children = expr->children;
  // An AND or an OR that is a key has been flattened into any other around it.
  for (const Key& key : keys_) {
    if (key.expression->kind == expr->kind &&
        (expr->kind == ExprKind::And || expr->kind == ExprKind::Or)) {
      if (const auto run = std::ranges::search(children, key.expression->children, same)) {
        children.insert(children.erase(run.begin(), run.end()), make_column(key.column));
      }
    }
  }
  for (ExprPtr& child : children) {
    child = lift(child, scope);
  }
  return with_children(expr, std::move(children));
}

// A table's primary key determines its other columns, so they can be keys too.
void Grouping::require_grouped(const ColumnUse& use) {
  if (contains(aggregate_.keys, use.column.id) ||
      std::ranges::count(sets_.keys, use.column, &GroupingSets::Key::input) > 0) {
    return;
  }
  if (!use.source->scan || !covers_primary_key(*use.source->scan)) {
    fail_binding(use.position, "column \"{}\" must be in GROUP BY or inside an aggregate function",
                 use.source->name);
  }
  aggregate_.keys.push_back(use.column);
}

bool Grouping::covers_primary_key(const Scan& scan) const {
  const std::vector<size_t>& primary_key = scan.table->definition.primary_key;
  return !primary_key.empty() && std::ranges::all_of(primary_key, [&](size_t index) {
    const auto column = std::ranges::find(scan.columns, index, &TableColumn::index);
    return column != scan.columns.end() && contains(aggregate_.keys, column->column.id);
  });
}

}  // namespace crosswind::sql
