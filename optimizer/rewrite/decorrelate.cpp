#include "optimizer/rewrite/decorrelate.h"

#include <algorithm>

#include "core/error.h"
#include "optimizer/rewrite/expressions.h"

namespace crosswind::rewrite {
namespace {

// Whether a predicate on the rows of that input may as well be applied above the node.
bool filters_commute(const NodePtr& node, size_t input, PlanAnalysis& analysis) {
  if (can_fail(node->op)) {
    return false;
  }
  const auto* join = node->as<Join>();
  if (join == nullptr) {
    return node->as<Filter>() || node->as<Map>() || node->as<Sort>();
  }
  if (is_dependent(node, analysis)) {
    return input == 0 && !correlated_part_can_fail(node->inputs[1], analysis);
  }
  return join->kind == JoinKind::Inner || (input == 0 && join->kind != JoinKind::Full);
}

// The order in which the node gives its rows.
std::vector<SortKey> order_of(const NodePtr& node) {
  if (const auto* sort = node->as<Sort>()) {
    return sort->keys;
  }
  const bool keeps_order = node->as<Limit>() || node->as<Map>() || node->as<Filter>();
  return keeps_order ? order_of(node->inputs[0]) : std::vector<SortKey>{};
}

// One function per operator, each with the contract of decorrelate().
class Decorrelation {
 public:
  Decorrelation(Context& context, Domain& domain)
      : analysis_(context.analysis), names_(context.plan.names), domain_(domain) {}

  Renamed decorrelate(const NodePtr& node) {
    ExprList lifted;
    if (NodePtr rest = lift_predicates(node, lifted, analysis_)) {
      return filtered({std::move(rest)}, lifted, analysis_.free_columns(node));
    }
    return std::visit([&](const auto& op) { return decorrelate(node, op); }, node->op);
  }

  // An Aggregate without keys gives a row even for no input. `values` has the values that need one.
  NodePtr join_with_groups(const NodePtr& node, const std::function<Renamed()>& values) {
    Aggregate aggregate = *node->as<Aggregate>();
    std::vector<Map::Output> counts = restore_counts(aggregate, names_);
    const Renamed groups = grouped(node, std::move(aggregate));
    const Renamed left = values();
    return make_map(
        make_join(JoinKind::Left, left.node, groups.node,
                  domain_.same_values(analysis_.free_columns(node), left.columns, groups.columns)),
        std::move(counts));
  }

 private:
  // Binds those of the needed columns that are not bound yet. The caller is about to apply the
  // predicates, so a column that they equate with a needed one can stand for it.
  Renamed bind(Renamed input, const ColumnSet& needed, const ExprList& predicates = {}) {
    for (const ExprPtr& predicate : predicates) {
      const auto equality = as_column_equality(predicate, needed - input.columns.sources());
      if (equality && !domain_.exact() && equality->inside.type == equality->other.type &&
          analysis_.outputs(input.node).contains(equality->other.id)) {
        input.columns.add(equality->inside.id, equality->other.id);
      }
    }
    const ColumnSet bound = input.columns.sources();
    if (bound.contains_all(needed)) {
      return input;
    }
    const Renamed values = domain_.read(bound | needed);
    input.node = make_join(JoinKind::Inner, input.node, values.node,
                           domain_.same_values(bound, input.columns, values.columns));
    for (const ColumnId column : (needed - bound).ids()) {
      input.columns.add(column, values.columns(column));
    }
    return input;
  }

  // One input of the node, binding all that the node needs.
  Renamed bound_input(const NodePtr& node, size_t input) {
    return bind(decorrelate(node->inputs[input]), analysis_.free_columns(node));
  }

  Renamed filtered(Renamed input, const ExprList& predicates, const ColumnSet& needed) {
    input = bind(std::move(input), needed, predicates);
    input.node = make_filter(input.node, simplify_predicates(input.columns(predicates)));
    return input;
  }

  Renamed row_by_row(const NodePtr& node) {
    Renamed input = bound_input(node, 0);
    input.node = input.columns(with_inputs(node, {input.node}));
    return input;
  }

  // The bindings become further columns of the union.
  template <class Union>
  Renamed united(const NodePtr& node, Union all) {
    const std::vector<ColumnRef> outer = domain_.among(analysis_.free_columns(node));
    Renamed result;
    for (const ColumnRef column : outer) {
      all.columns.push_back(another(column, names_));
      result.columns.add(column.id, all.columns.back().id);
    }
    std::vector<NodePtr> inputs;
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      const Renamed input = bound_input(node, i);
      for (const ColumnRef column : outer) {
        all.sources[i].push_back(input.columns(column.id));
      }
      inputs.push_back(input.node);
    }
    result.node = make_node(std::move(all), std::move(inputs));
    return result;
  }

  Renamed grouped(const NodePtr& node, Aggregate aggregate) {
    Renamed input = bound_input(node, 0);
    for (const ColumnRef column : domain_.among(analysis_.free_columns(node))) {
      add_key(aggregate, input.columns(column));
    }
    input.node = input.columns(make_node(std::move(aggregate), {input.node}));
    return input;
  }

  Renamed windowed(const NodePtr& node, Window window) {
    Renamed input = bound_input(node, 0);
    for (const ColumnRef column : domain_.among(analysis_.free_columns(node))) {
      window.partition.push_back(column);
    }
    input.node = input.columns(make_node(std::move(window), {input.node}));
    return input;
  }

  Renamed decorrelate(const NodePtr& /*node*/, const auto& /*op*/) {
    throw InternalError("an operator that cannot be correlated is");
  }

  Renamed decorrelate(const NodePtr& node, const Filter& filter) {
    return filtered(decorrelate(node->inputs[0]), filter.predicates, analysis_.free_columns(node));
  }

  Renamed decorrelate(const NodePtr& node, const Map& /*map*/) { return row_by_row(node); }
  Renamed decorrelate(const NodePtr& node, const Repeat& /*repeat*/) { return row_by_row(node); }

  Renamed decorrelate(const NodePtr& node, const Sort& /*sort*/) {
    return decorrelate(node->inputs[0]);
  }

  Renamed decorrelate(const NodePtr& node, const Limit& limit) {
    const ColumnSet& outer = analysis_.free_columns(node);
    if (limit.count == 0) {
      return bind({make_node(Values{.columns = output_columns(*node)})}, outer);
    }
    if (limit.offset == 0 && analysis_.properties(node->inputs[0]).unique_on({})) {
      return decorrelate(node->inputs[0]);
    }
    const ColumnRef number = names_.add("row_number", kBigInt);
    Renamed result = windowed(node, {.order = order_of(node), .outputs = {{number}}});
    const auto bound = [&](Comparison comparison, UInt128 rows) {
      const auto count = static_cast<int64_t>(std::min<UInt128>(rows, INT64_MAX));
      return make_compare(comparison, make_column(number), make_count(count));
    };
    ExprList predicates;
    if (limit.offset > 0) {
      predicates.push_back(bound(Comparison::Greater, limit.offset));
    }
    if (limit.count) {
      // As an equality it shows that one row is left for each binding.
      predicates.push_back(bound(limit.count == 1 ? Comparison::Equal : Comparison::LessEqual,
                                 UInt128{limit.offset} + *limit.count));
    }
    result.node = make_filter(result.node, std::move(predicates));
    return result;
  }

  Renamed decorrelate(const NodePtr& node, const Window& window) { return windowed(node, window); }

  Renamed decorrelate(const NodePtr& node, const Aggregate& aggregate) {
    if (!aggregate.keys.empty()) {
      return grouped(node, aggregate);
    }
    const Renamed values = domain_.read(analysis_.free_columns(node));
    return {join_with_groups(node, [&] { return values; }), values.columns};
  }

  Renamed decorrelate(const NodePtr& node, const UnionAll& all) { return united(node, all); }

  // The last round holds the rows of all bindings, of which each binding sees only its own.
  Renamed decorrelate(const NodePtr& node, const RecursiveUnion& recursion) {
    const std::vector<ColumnRef> outer = domain_.among(analysis_.free_columns(node));
    const NodePtr step = rewrite_bottom_up(node->inputs[1], [&](const NodePtr& part) {
      if (!part->as<LastRound>() || part->as<LastRound>()->id != recursion.id) {
        return part;
      }
      LastRound round = *part->as<LastRound>();
      ExprList own_rows;
      for (const ColumnRef column : outer) {
        round.columns.push_back(another(column, names_));
        own_rows.push_back(make_not_distinct(round.columns.back(), column));
      }
      return make_filter(make_node(std::move(round)), std::move(own_rows));
    });
    return united(with_inputs(node, {node->inputs[0], step}), recursion);
  }

  // The left input binds everything, and the right one reads those bindings. That makes this join
  // a dependent one with an uncorrelated left input, which is unnested in its turn.
  Renamed decorrelate(const NodePtr& node, const Join& join) {
    if (join.kind == JoinKind::Full) {
      return decorrelate_full_join(node, join);
    }
    const bool inner = join.kind == JoinKind::Inner;
    const bool swap =
        inner && analysis_.free_columns(node->inputs[0]).empty() && !is_dependent(node, analysis_);
    Renamed left = bind(decorrelate(node->inputs[swap ? 1 : 0]), analysis_.free_columns(node),
                        inner ? join.predicates : ExprList{});
    const NodePtr right = rewrite_bottom_up(node->inputs[swap ? 0 : 1], left.columns);
    left.node = left.columns(with_inputs(node, {left.node, right}));
    return left;
  }

  Renamed decorrelate_full_join(const NodePtr& node, const Join& join) {
    const ColumnSet& outer = analysis_.free_columns(node);
    const Renamed left = bound_input(node, 0);
    const Renamed right = bound_input(node, 1);
    ExprList predicates = domain_.same_values(outer, left.columns, right.columns);
    append(predicates, left.columns(join.predicates));
    Renamed result;
    std::vector<Map::Output> bindings;
    for (const ColumnRef column : domain_.among(outer)) {
      bindings.push_back(
          {another(column, names_),
           make_coalesce({make_column(left.columns(column)), make_column(right.columns(column))})});
      result.columns.add(column.id, bindings.back().column.id);
    }
    result.node = make_map(make_join(JoinKind::Full, left.node, right.node, std::move(predicates)),
                           std::move(bindings));
    return result;
  }

  PlanAnalysis& analysis_;
  ColumnNames& names_;
  Domain& domain_;
};

}  // namespace

bool is_dependent(const NodePtr& node, PlanAnalysis& analysis) {
  return node->as<Join>() &&
         analysis.free_columns(node->inputs[1]).intersects(analysis.outputs(node->inputs[0]));
}

NodePtr lift_predicates(const NodePtr& node, ExprList& lifted, PlanAnalysis& analysis) {
  const ColumnSet& outer = analysis.free_columns(node);
  if (outer.empty()) {
    return node;
  }
  std::vector<NodePtr> inputs = node->inputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (analysis.free_columns(inputs[i]).intersects(outer)) {
      inputs[i] = filters_commute(node, i, analysis) ? lift_predicates(inputs[i], lifted, analysis)
                                                     : nullptr;
      if (!inputs[i]) {
        return nullptr;
      }
    }
  }
  if (node->as<Sort>()) {
    return inputs[0];
  }
  const NodePtr rebuilt = with_inputs(node, std::move(inputs));
  if (!node->as<Filter>() && !as_join(node, JoinKind::Inner)) {
    return columns_read(node->op).intersects(outer) ? nullptr : rebuilt;
  }
  ExprList kept;
  for (const ExprPtr& predicate : *predicates_in(*node)) {
    (columns_of(predicate).intersects(outer) ? lifted : kept).push_back(predicate);
  }
  return with_predicates(rebuilt, std::move(kept));
}

Renamed decorrelate(const NodePtr& node, Domain& domain, Context& context) {
  return Decorrelation(context, domain).decorrelate(node);
}

NodePtr add_aggregate_to_left(const NodePtr& node, Domain& domain, Context& context) {
  return Decorrelation(context, domain).join_with_groups(node, [&] {
    return Renamed{domain.left()};
  });
}

}  // namespace crosswind::rewrite
