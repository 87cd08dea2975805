// simplify() and simplify_predicates(). Each step below takes a node whose children are in normal
// form already, and gives the node itself if it has nothing to do.
#include <algorithm>
#include <unordered_map>

#include "expression/call.h"
#include "expression/evaluate.h"
#include "optimizer/rewrite/expressions.h"

namespace crosswind::rewrite {
namespace {

constexpr Int128 kMicrosecondsPerDay = 86'400'000'000;

ExprPtr simplify_node(const ExprPtr& expr);

bool is_boolean(const ExprPtr& expr, bool value) {
  return is_constant(expr) && expr->constant == Value::boolean(value);
}

bool is_null(const ExprPtr& expr) { return is_constant(expr) && expr->constant.is_null(); }

bool is_never_true(const ExprPtr& expr) { return is_constant(expr) && !is_boolean(expr, true); }

std::optional<Comparison> opposite(Comparison comparison) {
  using enum Comparison;
  constexpr Comparison kOpposites[] = {NotEqual, Equal, GreaterEqual, Greater, LessEqual, Less};
  if (comparison == NotDistinct) {
    return std::nullopt;
  }
  return kOpposites[static_cast<size_t>(comparison)];
}

ExprPtr simplify_not(const ExprPtr& expr) {
  const ExprPtr& input = expr->children[0];
  if (input->kind == ExprKind::Not) {
    return input->children[0];
  }
  if (input->kind == ExprKind::Compare && opposite(input->comparison)) {
    return make_compare(*opposite(input->comparison), input->children[0], input->children[1]);
  }
  if (input->kind != ExprKind::And && input->kind != ExprKind::Or) {
    return expr;
  }
  ExprList terms;
  for (const ExprPtr& term : input->children) {
    terms.push_back(simplify_node(make_not(term)));
  }
  return simplify_node(input->kind == ExprKind::And ? make_or(terms) : make_and(terms));
}

// A date compared with `date + interval` is cast to TIMESTAMP, which hides the column from scans.
ExprPtr compare_as_dates(const ExprPtr& expr) {
  using enum Comparison;
  const Int128 instant = expr->children[1]->constant.as_integer();
  const Int128 day = instant / kMicrosecondsPerDay - (instant % kMicrosecondsPerDay < 0 ? 1 : 0);
  Comparison comparison = expr->comparison;
  if (instant % kMicrosecondsPerDay != 0) {
    if (comparison == Less || comparison == LessEqual) {
      comparison = LessEqual;
    } else if (comparison == Greater || comparison == GreaterEqual) {
      comparison = Greater;
    } else {
      return expr;
    }
  }
  return make_compare(comparison, expr->children[0]->children[0],
                      make_constant(Value::of(kDate, day)));
}

ExprPtr simplify_compare(const ExprPtr& expr) {
  const ExprPtr& left = expr->children[0];
  const ExprPtr& right = expr->children[1];
  if (is_constant(left) && !is_constant(right)) {
    return simplify_compare(make_compare(mirrored(expr->comparison), right, left));
  }
  if (is_null(right)) {
    return expr->comparison == Comparison::NotDistinct ? make_is_null(left)
                                                       : make_constant(Value::null(kBoolean));
  }
  if (expr->comparison == Comparison::NotDistinct && is_column(left) && same(left, right)) {
    return make_boolean(true);
  }
  if (is_constant(right) && left->kind == ExprKind::Cast && left->type == kTimestamp &&
      left->children[0]->type == kDate) {
    return compare_as_dates(expr);
  }
  return expr;
}

// (a AND b) OR (a AND c) is a AND (b OR c). Null if the terms have nothing in common.
ExprPtr pull_out_factors(const ExprList& terms) {
  ExprList factors = conjuncts_of(terms[0]);
  for (size_t i = 1; i < terms.size() && !factors.empty(); ++i) {
    const ExprList conjuncts = conjuncts_of(terms[i]);
    const ExprSet present(conjuncts.begin(), conjuncts.end());
    std::erase_if(factors, [&](const ExprPtr& factor) { return !present.contains(factor); });
  }
  if (factors.empty()) {
    return nullptr;
  }
  const ExprSet common(factors.begin(), factors.end());
  ExprList remainders;
  for (const ExprPtr& term : terms) {
    ExprList rest = conjuncts_of(term);
    std::erase_if(rest, [&](const ExprPtr& conjunct) { return common.contains(conjunct); });
    remainders.push_back(make_and(std::move(rest)));
  }
  factors.push_back(simplify_node(make_or(std::move(remainders))));
  return simplify_node(make_and(std::move(factors)));
}

bool tests_against_constants(const ExprPtr& term) {
  return term->kind == ExprKind::In ||
         (term->kind == ExprKind::Compare && term->comparison == Comparison::Equal &&
          is_constant(term->children[1]));
}

// x = 1 OR y = 2 OR x = 3 is x IN (1, 3) OR y = 2.
void gather_in_lists(ExprList& terms) {
  std::unordered_map<ExprPtr, ExprList, SameExpression, SameExpression> lists;
  std::erase_if(terms, [&](const ExprPtr& term) {
    if (!tests_against_constants(term)) {
      return false;
    }
    const auto [list, first] = lists.try_emplace(term->children[0]);
    list->second.insert(list->second.end(), term->children.begin() + 1, term->children.end());
    return !first;
  });
  for (ExprPtr& term : terms) {
    if (tests_against_constants(term) && lists[term->children[0]].size() >= term->children.size()) {
      term = make_in(term->children[0], lists[term->children[0]]);
    }
  }
}

ExprPtr simplify_connective(const ExprPtr& expr) {
  const bool is_or = expr->kind == ExprKind::Or;
  ExprList terms;
  for (const ExprPtr& child : expr->children) {
    if (is_boolean(child, is_or)) {
      return child;
    }
    if (child->kind == expr->kind) {
      append(terms, child->children);
    } else if (!is_boolean(child, !is_or)) {
      terms.push_back(child);
    }
  }
  remove_duplicates(terms);
  if (is_or && terms.size() > 1) {
    if (ExprPtr factored = pull_out_factors(terms)) {
      return factored;
    }
    gather_in_lists(terms);
  }
  if (terms == expr->children) {
    return expr;
  }
  return is_or ? make_or(std::move(terms)) : make_and(std::move(terms));
}

ExprPtr simplify_case(const ExprPtr& expr) {
  const ExprList& children = expr->children;
  ExprList kept;
  size_t i = 0;
  for (; i + 1 < children.size() && !is_boolean(children[i], true); i += 2) {
    if (!is_never_true(children[i])) {
      kept.insert(kept.end(), {children[i], children[i + 1]});
    }
  }
  kept.push_back(children[std::min(i + 1, children.size() - 1)]);
  if (kept == children) {
    return expr;
  }
  return make_cast(kept.size() == 1 ? kept[0] : make_case(std::move(kept)), expr->type);
}

ExprPtr simplify_node(const ExprPtr& expr) {
  if (expr->children.empty()) {
    return expr;
  }
  if (std::ranges::all_of(expr->children, is_constant)) {
    return calls_plugin(expr) ? expr : fold_constants(expr);  // See simplify_expressions().
  }
  switch (expr->kind) {
    case ExprKind::Not:
      return simplify_not(expr);
    case ExprKind::Compare:
      return simplify_compare(expr);
    case ExprKind::And:
    case ExprKind::Or:
      return simplify_connective(expr);
    case ExprKind::Case:
      return simplify_case(expr);
    case ExprKind::In:
      return expr->children.size() > 2
                 ? expr
                 : simplify_compare(
                       make_compare(Comparison::Equal, expr->children[0], expr->children[1]));
    default:
      return expr;
  }
}

// What holds only where NULL is as good as FALSE.
ExprPtr simplify_conjunct(const ExprPtr& conjunct) {
  if (conjunct->kind != ExprKind::Compare) {
    return conjunct;
  }
  const ExprPtr& left = conjunct->children[0];
  const ExprPtr& right = conjunct->children[1];
  if (conjunct->comparison == Comparison::Equal && is_column(left) && same(left, right)) {
    return make_is_not_null(left);
  }
  const bool is_truth_test =
      conjunct->comparison == Comparison::Equal || conjunct->comparison == Comparison::NotDistinct;
  return is_truth_test && is_boolean(right, true) ? left : conjunct;
}

}  // namespace

ExprPtr simplify(const ExprPtr& expr) {
  if (expr->children.empty()) {
    return expr;
  }
  ExprList children = expr->children;
  for (ExprPtr& child : children) {
    child = simplify(child);
  }
  return simplify_node(children == expr->children ? expr
                                                  : with_children(expr, std::move(children)));
}

ExprList simplify_predicates(const ExprList& predicates) {
  ExprList result;
  for (const ExprPtr& predicate : predicates) {
    for (const ExprPtr& conjunct : conjuncts_of(simplify_conjunct(simplify(predicate)))) {
      if (is_never_true(conjunct)) {
        return {is_boolean(conjunct, false) ? conjunct : make_boolean(false)};
      }
      result.push_back(conjunct);
    }
  }
  remove_duplicates(result);
  return result;
}

}  // namespace crosswind::rewrite
