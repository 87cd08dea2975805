#include "optimizer/estimate/metadata_selectivity.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "optimizer/estimate/key_selectivity.h"
#include "plan/properties.h"

namespace crosswind {
namespace {

// Where nothing is known.
constexpr double kInequality = 1.0 / 3;
constexpr double kFunction = 0.1;
constexpr double kOther = 0.5;
// Real groups are skewed, so a sum or count is far from its mean more often than a bell curve says.
constexpr double kBellTail = 0.001;

// The constant in the units in which the column is stored.
std::optional<double> stored_like(const Value& constant, Type column) {
  if (constant.is_null() || constant.type() == kVarchar) {
    return std::nullopt;
  }
  const double stored = constant.type().is_float() ? constant.as_double()
                                                   : static_cast<double>(constant.as_integer());
  if (std::isnan(stored)) {
    return std::nullopt;
  }
  return stored * std::pow(10.0, column.scale - constant.type().scale);
}

double share_below(const ColumnEstimate& column, double bound) {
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

// False if the predicate is no such comparison.
bool narrow_window(const Expr& predicate, const RelationEstimate& input,
                   std::map<const ColumnEstimate*, ValueWindow>& windows) {
  if (predicate.kind != ExprKind::Compare || predicate.comparison == Comparison::NotEqual) {
    return false;
  }
  const bool flipped = predicate.children[0]->kind == ExprKind::Constant;
  const Expr& value = *predicate.children[flipped ? 1 : 0];
  const Expr& constant = *predicate.children[flipped ? 0 : 1];
  const ColumnEstimate* column =
      value.kind == ExprKind::Column ? input.find(value.column) : nullptr;
  if (column == nullptr || !column->range || constant.kind != ExprKind::Constant) {
    return false;
  }
  const std::optional<double> bound = stored_like(constant.constant, value.type);
  if (!bound) {
    return false;
  }
  const Comparison comparison = flipped ? mirrored(predicate.comparison) : predicate.comparison;
  const bool cut_above = comparison == Comparison::LessEqual || comparison == Comparison::Greater;
  const double cut = share_below(*column, *bound + (cut_above ? 0.5 : -0.5));
  ValueWindow& window = windows[column];
  if (comparison == Comparison::Less || comparison == Comparison::LessEqual) {
    window.to = std::min(window.to, cut);
  } else {
    window.from = std::max(window.from, cut);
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
      const auto listed = static_cast<double>(operands.size() - 1);
      return std::min(listed / value.domain, 1.0) * (1 - value.null_share);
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

double metadata_selectivity(const ExprList& conjuncts, const RelationEstimate& input,
                            const OperandSelectivity& of_operand) {
  double selectivity = 1;
  std::vector<KeyPair> equalities;
  std::map<const ColumnEstimate*, ValueWindow> windows;
  for (const ExprPtr& conjunct : conjuncts) {
    if (is_equality(conjunct)) {
      const bool strict = conjunct->comparison == Comparison::Equal;
      equalities.push_back({input.values_of(conjunct->children[0]),
                            input.values_of(conjunct->children[1]),
                            strict ? NullMatch::Never : NullMatch::Always});
    } else if (!narrow_window(*conjunct, input, windows)) {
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
