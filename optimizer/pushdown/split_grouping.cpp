// Eager aggregation, after Yan and Larson:
//
//   select name, sum(price), count(city) from sale join shop on shop = id group by name
//
// first groups `sale` by shop, with s := sum(price) and n := count(*). The grouping above then
// takes sum(s) and sum(case when city is null then 0 else n end). Whatever else is read of `sale`
// above is a key of the partial grouping, so the joins treat a group as they would each of its
// rows.
#include "optimizer/pushdown/split_grouping.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

#include "expression/evaluate.h"
#include "optimizer/rewrite/editing.h"
#include "optimizer/rewrite/expressions.h"
#include "plan/partial_aggregates.h"

namespace crosswind {
namespace {

constexpr double kUnbounded = std::numeric_limits<double>::infinity();

// A bound on the size of a number, as it is stored; infinite if there is none, or it can fail.
// Range analysis knows nothing of floats, so it takes any arithmetic on them as able to fail.
double magnitude(const ExprPtr& expr) {
  if (!expr->type.is_float()) {
    const Bounds bounds = bounds_of(expr);
    return bounds.may_fail || !bounds.range
               ? kUnbounded
               : static_cast<double>(std::max(-bounds.range->min, bounds.range->max));
  }
  if (expr->kind == ExprKind::Constant) {
    return expr->constant.is_null() ? 0 : std::abs(expr->constant.as_double());
  }
  if (expr->type != kDouble ||
      (expr->kind != ExprKind::Cast && expr->kind != ExprKind::Arithmetic)) {
    return kUnbounded;
  }
  const double left = magnitude(expr->children[0]);
  if (expr->kind == ExprKind::Cast) {
    return left;
  }
  const double right = magnitude(expr->children[1]);
  if (expr->arithmetic >= Arithmetic::Divide) {
    return rewrite::is_constant(expr->children[1]) && right >= 1 ? left : kUnbounded;
  }
  return expr->arithmetic == Arithmetic::Multiply ? left * right : left + right;
}

// A partial grouping sees rows that the joins would have dropped, and must not fail on them.
bool is_safe(Accumulator accumulator, const ExprPtr& argument) {
  // Ten billion of these fit 38 digits, or a double.
  constexpr double kLargestExact = 1e28;
  constexpr double kLargestFloat = 1e290;
  if (accumulator == Accumulator::Sum) {
    return magnitude(argument) < (argument->type.is_float() ? kLargestFloat : kLargestExact);
  }
  return accumulator != Accumulator::WideSum && !rewrite::can_fail(argument);
}

class Parts {
 public:
  Parts(const NodePtr& site, ColumnNames& names) : inside_(output_columns(*site)), names_(names) {}

  // What a joined group adds to the accumulator. Null if that cannot be told from partial results.
  ExprPtr of(Accumulator accumulator, const ExprPtr& argument) {
    if (accumulator != Accumulator::Count && rewrite::is_constant(argument) &&
        argument->constant.is_null()) {
      return make_constant(Value::null(accumulated_type(accumulator, argument->type)));
    }
    if (inside_.contains_all(columns_of(argument)) && is_safe(accumulator, argument)) {
      return make_column(accumulate(accumulator, argument));
    }
    if (!heeds_duplicates(accumulator)) {
      return argument;
    }
    if (accumulator == Accumulator::Count) {
      return make_case({make_is_null(argument), rewrite::make_count(0),
                        of(accumulator, rewrite::make_boolean(true))});
    }
    return argument->kind == ExprKind::Case ? of_branches(accumulator, argument->children)
                                            : nullptr;
  }

  std::vector<Aggregate::Output> outputs;

 private:
  // All rows of a group take the same branch.
  ExprPtr of_branches(Accumulator accumulator, ExprList branches) {
    for (size_t i = 0; i < branches.size(); ++i) {
      if (i % 2 == 1 || i + 1 == branches.size()) {
        branches[i] = of(accumulator, branches[i]);
      }
    }
    return std::ranges::count(branches, nullptr) > 0 ? nullptr : make_case(std::move(branches));
  }

  ColumnRef accumulate(Accumulator accumulator, const ExprPtr& argument) {
    for (const Aggregate::Output& output : outputs) {
      if (output.accumulator == accumulator && same(output.argument, argument)) {
        return output.column;
      }
    }
    const ColumnRef column = names_.add("partial_" + std::string(to_string(accumulator)),
                                        accumulated_type(accumulator, argument->type));
    outputs.push_back({column, accumulator, argument});
    return column;
  }

  ColumnSet inside_;
  ColumnNames& names_;
};

// The expression as it reads below as many of the operators as it can pass.
ExprPtr lowered(ExprPtr expr, const OperatorStack& operators) {
  for (const Operator& op : std::views::reverse(operators)) {
    if (const auto* map = std::get_if<Map>(&op)) {
      ExprPtr inlined = rewrite::inline_map(expr, *map);
      if (!inlined) {
        break;
      }
      expr = std::move(inlined);
    }
  }
  return expr;
}

// Drops the computed columns that nothing reads any more. Gives all that the operators read.
ColumnSet prune(OperatorStack& operators) {
  ColumnSet read;
  for (Operator& op : std::views::reverse(operators)) {
    if (auto* map = std::get_if<Map>(&op)) {
      std::erase_if(map->columns,
                    [&](const Map::Output& output) { return !read.contains(output.column.id); });
    }
    read |= columns_read(op);
  }
  std::erase_if(operators, [](const Operator& op) {
    return std::holds_alternative<Map>(op) && std::get<Map>(op).columns.empty();
  });
  return read;
}

}  // namespace

std::optional<SplitGrouping> split_grouping(OperatorStack above, const NodePtr& site,
                                            const ColumnSet& read_by_joins, ColumnNames& names) {
  const Aggregate& whole = std::get<Aggregate>(above.back());
  Parts parts(site, names);
  Aggregate merging{whole.keys};
  Map finish;
  for (const Aggregate::Output& output : whole.outputs) {
    const ExprPtr part = parts.of(output.accumulator, lowered(output.argument, above));
    if (!part) {
      return std::nullopt;
    }
    merge_parts(output, part, merging, finish.columns, names);
  }
  above.back() = std::move(merging);
  const std::vector<ColumnRef> keys = rewrite::outputs_among(site, prune(above) | read_by_joins);
  // Without keys it would give a row for no input, and as a key -0.0 would become 0.0.
  if (keys.empty() ||
      std::ranges::any_of(keys, [](ColumnRef key) { return key.type.is_float(); })) {
    return std::nullopt;
  }
  if (!finish.columns.empty()) {
    above.emplace_back(std::move(finish));
  }
  return SplitGrouping{{keys, std::move(parts.outputs), true}, std::move(above)};
}

}  // namespace crosswind
