// Keeps a subquery in CASE or COALESCE from failing for rows that do not reach it.
//
//   select case when o.n <> 0 then (select sum(t.x / o.n) from t) end from o
//
// The binder joins the subquery to every row of o, so it would divide by zero. Here each row gets a
// column `reached`, and whatever can fail in the subquery sees only rows for which that is true:
//
//   select case when o.n <> 0 then (select sum(t.x / o.n) from t where o.reached) end
//   from (select *, n <> 0 as reached from o) as o
//
// That is one more correlation, which unnesting removes. A subquery that cannot fail stays as it
// is.
#include <algorithm>

#include "optimizer/rewrite/expressions.h"
#include "optimizer/rewrite/rewrites.h"
#include "optimizer/rewrite/shared_plans.h"

namespace crosswind::rewrite {
namespace {

bool is_subquery(const NodePtr& node) {
  return as_join(node, JoinKind::Single) || as_join(node, JoinKind::Mark);
}

bool is_true(const ExprPtr& expr) { return same(expr, make_boolean(true)); }

// Derives conditions that hold at least where an expression reads one of the `wanted` columns.
// They read no `unknown` column, are never NULL and cannot fail.
struct Reach {
  ColumnSet wanted;
  ColumnSet unknown;

  ExprPtr of_any(const ExprList& exprs) const {
    ExprList terms;
    for (const ExprPtr& expr : exprs) {
      if (columns_of(expr).intersects(wanted)) {
        terms.push_back(of(expr));
      }
    }
    if (terms.empty() || std::ranges::any_of(terms, is_true)) {
      return make_boolean(!terms.empty());
    }
    return make_or(std::move(terms));
  }

 private:
  ExprPtr of(const ExprPtr& expr) const {
    const ExprList& parts = expr->children;
    if (expr->kind != ExprKind::Case && expr->kind != ExprKind::Coalesce) {
      return is_column(expr) ? make_boolean(true) : of_any(parts);
    }
    const bool is_case = expr->kind == ExprKind::Case;
    ExprList branches;
    size_t next = 0;
    for (; next + 1 < parts.size() && is_known(parts[next]); next += is_case ? 2 : 1) {
      branches.push_back(is_case ? parts[next] : make_is_not_null(parts[next]));
      branches.push_back(is_case ? of_any({parts[next + 1]}) : make_boolean(false));
    }
    branches.push_back(of_any({parts.begin() + static_cast<ptrdiff_t>(next), parts.end()}));
    return next == 0 ? branches.back() : make_case(std::move(branches));
  }

  bool is_known(const ExprPtr& expr) const {
    return !columns_of(expr).intersects(unknown) && !can_fail(expr);
  }
};

class Guarding {
 public:
  explicit Guarding(Context& context)
      : analysis_(context.analysis), names_(context.plan.names), needed_(context.plan) {}

  NodePtr walk(const NodePtr& original) {
    const bool may_read = original->as<Map>() || original->as<Filter>() ||
                          original->as<Aggregate>() || original->as<Window>();
    const ColumnSet read_above =
        may_read ? needed_.among(analysis_.outputs(original->inputs[0])) : ColumnSet();
    needed_.note_reads(*original);
    // Last input first, since a dependent join's right input reads columns of its left.
    std::vector<NodePtr> inputs = original->inputs;
    std::for_each(inputs.rbegin(), inputs.rend(), [&](NodePtr& input) { input = walk(input); });
    const NodePtr node = with_inputs(original, std::move(inputs));
    return may_read ? with_inputs(node, {guard_chain(node->inputs[0], node, read_above)}) : node;
  }

 private:
  // The binder puts a clause's subqueries right below its reader, or below the Map of its keys.
  NodePtr guard_chain(const NodePtr& node, const NodePtr& reader, ColumnSet read_elsewhere) {
    const bool has_keys = reader->as<Aggregate>() || reader->as<Window>();
    if (!is_subquery(node) && !(node->as<Map>() && has_keys)) {
      return node;
    }
    const ExprPtr condition = where_reached(node, reader, read_elsewhere);
    std::vector<NodePtr> inputs = node->inputs;
    read_elsewhere =
        read_elsewhere | columns_read(node->op) | analysis_.free_columns(inputs.back());
    inputs[0] = guard_chain(inputs[0], reader, read_elsewhere);
    if (!is_true(condition)) {
      const ColumnRef reached = names_.add("reached", kBoolean);
      inputs[1] = guard_failures(inputs[1], make_column(reached));
      if (can_give_two_rows(node)) {
        inputs[1] = make_filter(inputs[1], {make_column(reached)});
      }
      if (inputs[1] != node->inputs[1]) {
        inputs[0] = make_map(inputs[0], {{reached, condition}});
      }
    }
    return with_inputs(node, std::move(inputs));
  }

  // TRUE unless the node is a subquery that only the reader reads.
  ExprPtr where_reached(const NodePtr& node, const NodePtr& reader,
                        const ColumnSet& read_elsewhere) {
    const ColumnSet& left = analysis_.outputs(node->inputs[0]);
    const Reach reach{analysis_.outputs(node) - left, analysis_.outputs(reader->inputs[0]) - left};
    if (!is_subquery(node) || read_elsewhere.intersects(reach.wanted) ||
        !columns_read(reader->op).intersects(reach.wanted)) {
      return make_boolean(true);
    }
    ExprList exprs;
    for_each_expression(reader->op, [&](const ExprPtr& expr) { exprs.push_back(expr); });
    if (const auto* aggregate = reader->as<Aggregate>()) {
      std::ranges::transform(aggregate->keys, std::back_inserter(exprs), make_column);
    } else if (const auto* window = reader->as<Window>();
               window &&
               columns_read(Window{window->partition, window->order}).intersects(reach.wanted)) {
      return make_boolean(true);
    }
    return reach.of_any(exprs);
  }

  bool can_give_two_rows(const NodePtr& node) {
    return as_join(node, JoinKind::Single) && !analysis_.matches_at_most_one(node->inputs[1], {});
  }

  NodePtr guard_failures(const NodePtr& node, const ExprPtr& reached) {
    // Once it is correlated, a LIMIT has to sort all of its input.
    if (node->as<Limit>() && analysis_.free_columns(node).empty()) {
      return node;
    }
    std::vector<NodePtr> inputs;
    for (const NodePtr& input : node->inputs) {
      inputs.push_back(guard_failures(input, reached));
    }
    if (as_join(node, JoinKind::Single) ? can_give_two_rows(node) : fails_on_a_row(node)) {
      inputs[0] = make_filter(inputs[0], {reached});
    }
    return with_inputs(node, std::move(inputs));
  }

  // An uncorrelated predicate goes into its scan, where no guard would reach it.
  bool fails_on_a_row(const NodePtr& node) {
    const auto fails_for_outer_row = [&](const ExprPtr& predicate) {
      return columns_of(predicate).intersects(analysis_.free_columns(node)) && can_fail(predicate);
    };
    const auto* filter = node->as<Filter>();
    return filter != nullptr ? std::ranges::any_of(filter->predicates, fails_for_outer_row)
                             : can_fail(node->op);
  }

  PlanAnalysis& analysis_;
  ColumnNames& names_;
  NeededColumns needed_;
};

}  // namespace

void guard_subqueries(Context& context) {
  Guarding guarding(context);
  rewrite_readers_first(context.plan, [&](const NodePtr& root) { return guarding.walk(root); });
}

}  // namespace crosswind::rewrite
