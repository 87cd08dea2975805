// Rewrites of the expressions within one operator.
#include <algorithm>

#include "expression/call.h"
#include "expression/evaluate.h"
#include "optimizer/rewrite/editing.h"
#include "optimizer/rewrite/expressions.h"
#include "optimizer/rewrite/rewrites.h"

namespace crosswind::rewrite {
namespace {

NodePtr simplify_operator(const NodePtr& node) {
  const ExprList* predicates = predicates_in(*node);
  if (predicates == nullptr) {
    return map_expressions(node, simplify);
  }
  const NodePtr simplified = with_predicates(node, simplify_predicates(*predicates));
  return as_join(node, JoinKind::Mark) ? map_expressions(simplified, simplify) : simplified;
}

bool is_null_safe_equality(const ExprPtr& expr) {
  return expr->kind == ExprKind::Compare && expr->comparison == Comparison::NotDistinct;
}

// Drops the checks that cannot fire, given the columns that reach one operator without NULLs.
class NullChecks {
 public:
  NullChecks(const NodePtr& node, PlanAnalysis& analysis) : node_(node), analysis_(analysis) {}

  NodePtr drop() {
    NodePtr node = map_expressions(node_, [&](const ExprPtr& expr) { return drop(expr); });
    if (const ExprList* predicates = predicates_in(*node)) {
      node = with_predicates(node, drop_from_conjuncts(*predicates));
    } else if (const auto* aggregate = node->as<Aggregate>()) {
      node = count_rows(node, *aggregate);
    }
    return node == node_ ? node : simplify_operator(node);
  }

 private:
  // A scan's own predicates prove nothing here, or each would make itself needless.
  ColumnSet not_null_inputs() const {
    ColumnSet columns;
    if (const auto* scan = node_->as<Scan>()) {
      columns = declared_not_null(*scan);
    }
    for (const NodePtr& input : node_->inputs) {
      columns |= analysis_.properties(input).not_null;
    }
    return columns;
  }

  bool has_value(const ExprPtr& expr) {
    if (!not_null_) {
      not_null_ = not_null_inputs();
    }
    return never_null(expr, *not_null_);
  }

  ExprPtr drop(const ExprPtr& expr) {
    if (expr->children.empty()) {
      return expr;
    }
    const ExprPtr& first = expr->children[0];
    if (expr->kind == ExprKind::IsNull && has_value(first) && !can_fail(first)) {
      return make_boolean(false);
    }
    if (expr->kind == ExprKind::Coalesce && has_value(first)) {
      return make_cast(drop(first), expr->type);
    }
    ExprList children = expr->children;
    for (ExprPtr& child : children) {
      child = drop(child);
    }
    return children == expr->children ? expr : with_children(expr, std::move(children));
  }

  // Only `=` gives join filters, and makes an outer join below it inner.
  ExprList drop_from_conjuncts(ExprList conjuncts) {
    for (ExprPtr& conjunct : conjuncts) {
      const ExprList& sides = conjunct->children;
      if (is_null_safe_equality(conjunct) && (has_value(sides[0]) || has_value(sides[1]))) {
        conjunct = make_compare(Comparison::Equal, sides[0], sides[1]);
      }
    }
    return conjuncts;
  }

  // count(x) becomes count(*), so that nothing need read x.
  NodePtr count_rows(const NodePtr& node, Aggregate aggregate) {
    bool changed = false;
    for (Aggregate::Output& output : aggregate.outputs) {
      if (output.accumulator == Accumulator::Count && !output.distinct &&
          !is_constant(output.argument) && has_value(output.argument) &&
          !can_fail(output.argument)) {
        output.argument = make_boolean(true);
        changed = true;
      }
    }
    return changed ? with_operator(node, std::move(aggregate)) : node;
  }

  const NodePtr& node_;
  PlanAnalysis& analysis_;
  std::optional<ColumnSet> not_null_;  // Derived on first use, since most operators have no check.
};

}  // namespace

// A plug-in's function is evaluated only on the constants that the query itself gives it. A saved
// plan can check those results when the function is replaced, but none that later rewrites lead to.
void simplify_expressions(Context& context) {
  const auto fold_calls = [](const ExprPtr& expr) {
    return calls_plugin(expr) ? fold_constants(expr) : expr;
  };
  rewrite_bottom_up(context.plan, [&](const NodePtr& node) {
    return simplify_operator(map_expressions(node, fold_calls));
  });
}

void drop_null_checks(Context& context) {
  rewrite_bottom_up(context.plan,
                    [&](const NodePtr& node) { return NullChecks(node, context.analysis).drop(); });
}

}  // namespace crosswind::rewrite
