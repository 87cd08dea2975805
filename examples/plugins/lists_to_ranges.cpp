// A rewrite: `x IN (3, 4, 5)` becomes `x >= 3 AND x <= 5`. It runs from the moment it is loaded.
//
//   load 'liblists_to_ranges.so';
//   set disabled_rewrites = 'lists_to_ranges';
#include <set>

#include "engine/plugin.h"
#include "optimizer/rewrite/editing.h"
#include "optimizer/rewrite/rewrite_order.h"
#include "optimizer/rewrite/rewrites.h"

namespace {

using namespace crosswind;

// Nothing unless it tests a column against a list of integers with no gap.
std::optional<Range> listed_range(const Expr& predicate) {
  if (predicate.kind != ExprKind::In || predicate.children[0]->kind != ExprKind::Column ||
      !predicate.children[0]->type.is_integer()) {
    return std::nullopt;
  }
  std::set<Int128> values;
  for (const ExprPtr& item : std::span(predicate.children).subspan(1)) {
    if (item->constant.is_null() || !item->type.is_integer()) {
      return std::nullopt;
    }
    values.insert(item->constant.as_integer());
  }
  const Range range{*values.begin(), *values.rbegin()};
  return range.span() + 1 == values.size() ? std::optional(range) : std::nullopt;
}

NodePtr with_ranges(const NodePtr& node) {
  const auto* scan = node->as<Scan>();
  if (scan == nullptr) {
    return node;
  }
  ExprList predicates;
  for (const ExprPtr& predicate : scan->predicates) {
    const auto bound = [&](Comparison comparison, Int128 value) {
      const ExprPtr constant = make_constant(Value::of(kBigInt, value));
      predicates.push_back(make_compare(comparison, predicate->children[0], constant));
    };
    if (const std::optional<Range> range = listed_range(*predicate)) {
      bound(Comparison::GreaterEqual, range->min);
      bound(Comparison::LessEqual, range->max);
    } else {
      predicates.push_back(predicate);
    }
  }
  return predicates == scan->predicates ? node : rewrite::with_predicates(node, predicates);
}

}  // namespace

CROSSWIND_PLUGIN(registry) {
  registry.add(
      rewrite::kDisabledRewrites, "lists_to_ranges",
      "turns a list of consecutive integers into two bounds",
      {[](rewrite::Context& context) { rewrite::rewrite_bottom_up(context.plan, with_ranges); }});
}
