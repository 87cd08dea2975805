#include "optimizer/estimate/metadata_selectivity.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "optimizer/estimate/key_selectivity.h"
#include "optimizer/estimate/statistics.h"
#include "plan/properties.h"

namespace crosswind {
namespace {

// Where nothing is known.
constexpr double kInequality = 1.0 / 3;
constexpr double kFunction = 0.1;
constexpr double kOther = 0.5;
// Real groups are skewed, so a sum or count is far from its mean more often than a bell curve says.
constexpr double kBellTail = 0.001;

const Histogram* histogram_of(const ColumnEstimate& column) {
  return column.source && !column.unlike_sample
             ? column.source->statistics->histogram(column.source->table, column.index)
             : nullptr;
}

// `column comparison constant`.
struct Test {
  const ColumnEstimate* column = nullptr;
  Comparison comparison = Comparison::Equal;
  const Value* constant = nullptr;
};

std::optional<Test> as_test(const Expr& predicate, const RelationEstimate& input) {
  if (predicate.kind != ExprKind::Compare) {
    return std::nullopt;
  }
  const bool flipped = predicate.children[0]->kind == ExprKind::Constant;
  const Expr& value = *predicate.children[flipped ? 1 : 0];
  const Expr& constant = *predicate.children[flipped ? 0 : 1];
  const ColumnEstimate* column =
      value.kind == ExprKind::Column ? input.find(value.column) : nullptr;
  if (column == nullptr || constant.kind != ExprKind::Constant) {
    return std::nullopt;
  }
  return Test{column, flipped ? mirrored(predicate.comparison) : predicate.comparison,
              &constant.constant};
}

bool is_inequality(Comparison comparison) {
  return comparison != Comparison::Equal && comparison != Comparison::NotEqual &&
         comparison != Comparison::NotDistinct;
}

// Among the column's values, which earlier filters may have made fewer.
double share_equal(const ColumnEstimate& column, const Value& constant) {
  const Histogram* histogram = histogram_of(column);
  if (histogram == nullptr) {
    return 1 / column.domain;
  }
  const double all = table_distinct(*column.source, column.index);
  return std::min(histogram->share_equal(constant, all).value_or(0) * all / column.domain, 1.0);
}

std::optional<double> share_below(const ColumnEstimate& column, const Value& constant,
                                  bool or_equal) {
  if (const Histogram* histogram = histogram_of(column)) {
    return histogram->share_below(constant, or_equal);
  }
  const std::optional<double> stored = stored_like(constant, column.column.type);
  if (!stored || !column.range) {
    return std::nullopt;
  }
  const double bound = *stored + (or_equal ? 0.5 : -0.5);
  const double low = static_cast<double>(column.range->min) - 0.5;
  const double position = (bound - low) / (static_cast<double>(column.range->span()) + 1);
  if (!column.bell_shaped) {
    return std::clamp(position, 0.0, 1.0);
  }
  const double deviations = 6 * position - 3;
  return std::clamp(std::erfc(-deviations / std::sqrt(2.0)) / 2, kBellTail, 1 - kBellTail);
}

// The part of a column's values that its comparisons with constants leave, as shares of them all.
struct ValueWindow {
  double from = 0;
  double to = 1;
};

// False if the test is no such comparison.
bool narrow_window(const Test& test, std::map<const ColumnEstimate*, ValueWindow>& windows) {
  const Comparison comparison = test.comparison;
  const bool cut_above = comparison == Comparison::LessEqual || comparison == Comparison::Greater;
  const std::optional<double> cut = is_inequality(comparison)
                                        ? share_below(*test.column, *test.constant, cut_above)
                                        : std::nullopt;
  if (!cut) {
    return false;
  }
  ValueWindow& window = windows[test.column];
  if (comparison == Comparison::Less || comparison == Comparison::LessEqual) {
    window.to = std::min(window.to, *cut);
  } else {
    window.from = std::max(window.from, *cut);
  }
  return true;
}

double conjunct_selectivity(const ExprPtr& predicate, const RelationEstimate& input,
                            const OperandSelectivity& of_operand) {
  const ExprList& operands = predicate->children;
  switch (predicate->kind) {
    case ExprKind::Constant:
      return predicate->constant == Value::boolean(true) ? 1 : 0;
    case ExprKind::Compare:
      if (predicate->comparison == Comparison::NotEqual) {
        const ColumnEstimate left = input.values_of(operands[0]);
        const ColumnEstimate right = input.values_of(operands[1]);
        return (1 - left.null_share) * (1 - right.null_share) -
               std::min(equality_selectivity(left, right), kOther);
      }
      return kInequality;
    case ExprKind::In: {
      const ColumnEstimate value = input.values_of(operands[0]);
      double listed = 0;
      for (const ExprPtr& constant : std::span(operands).subspan(1)) {
        listed += share_equal(value, constant->constant);
      }
      return std::min(listed, 1.0) * (1 - value.null_share);
    }
    case ExprKind::IsNull:
      return input.values_of(operands[0]).null_share;
    case ExprKind::Not:
      return 1 - of_operand(conjuncts_of(operands[0]));
    case ExprKind::And:
      return of_operand(operands);
    case ExprKind::Or: {
      double passes_none = 1;
      for (const ExprPtr& operand : operands) {
        passes_none *= 1 - of_operand(conjuncts_of(operand));
      }
      return 1 - passes_none;
    }
    case ExprKind::Call:
      return kFunction;
    default:
      return kOther;
  }
}

}  // namespace

bool has_sharp_answer(const ExprList& conjuncts, const RelationEstimate& input) {
  const ColumnEstimate* column = nullptr;
  for (const ExprPtr& conjunct : conjuncts) {
    const std::optional<Test> test = as_test(*conjunct, input);
    if (!test || !is_inequality(test->comparison) ||
        (column != nullptr && column != test->column)) {
      return false;
    }
    column = test->column;
  }
  const Histogram* histogram = column != nullptr ? histogram_of(*column) : nullptr;
  return histogram != nullptr && histogram->is_sharp();
}

double metadata_selectivity(const ExprList& conjuncts, const RelationEstimate& input,
                            const OperandSelectivity& of_operand) {
  double selectivity = 1;
  std::vector<KeyPair> equalities;
  std::map<const ColumnEstimate*, ValueWindow> windows;
  for (const ExprPtr& conjunct : conjuncts) {
    const std::optional<Test> test = as_test(*conjunct, input);
    if (test && test->column->source &&
        (test->comparison == Comparison::Equal || test->comparison == Comparison::NotEqual)) {
      const double equal = share_equal(*test->column, *test->constant);
      selectivity *= (test->comparison == Comparison::Equal ? equal : 1 - equal) *
                     (1 - test->column->null_share);
    } else if (is_equality(conjunct)) {
      const bool strict = conjunct->comparison == Comparison::Equal;
      equalities.push_back({input.values_of(conjunct->children[0]),
                            input.values_of(conjunct->children[1]),
                            strict ? NullMatch::Never : NullMatch::Always});
    } else if (!test || !narrow_window(*test, windows)) {
      selectivity *= std::clamp(conjunct_selectivity(conjunct, input, of_operand), 0.0, 1.0);
    }
  }
  for (const auto& [column, window] : windows) {
    selectivity *= std::max(window.to - window.from, 0.0) * (1 - column->null_share);
  }
  return selectivity * key_selectivity(equalities);
}

double metadata_selectivity(const ExprList& conjuncts, const RelationEstimate& input) {
  return metadata_selectivity(conjuncts, input, [&](const ExprList& operand) {
    return metadata_selectivity(operand, input);
  });
}

}  // namespace crosswind
