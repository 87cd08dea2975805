#include "optimizer/estimate/join_estimate.h"

#include <algorithm>
#include <cmath>

#include "optimizer/estimate/filter_estimator.h"
#include "optimizer/estimate/key_selectivity.h"
#include "plan/properties.h"

namespace crosswind {
namespace {

// Whoever asks for the rows without a match expects that there are some.
constexpr double kLeastUnmatched = 0.02;

// The equality's sides in the order of the inputs, if it has one over each.
std::optional<JoinKey> as_key(const ExprPtr& predicate, const RelationEstimate& left,
                              const RelationEstimate& right) {
  if (!is_equality(predicate)) {
    return std::nullopt;
  }
  const bool strict = predicate->comparison == Comparison::Equal;
  JoinKey key{predicate->children[0], predicate->children[1],
              strict ? NullMatch::Never : NullMatch::Always};
  if (!left.supplies(key.left)) {
    std::swap(key.left, key.right);
  }
  return left.supplies(key.left) && right.supplies(key.right) ? std::optional(key) : std::nullopt;
}

// The chance that a row finds its key in the other input, and that one of the rows with that key
// passes the residual.
double matched_share(const RelationEstimate& other, std::span<const ColumnEstimate> other_keys,
                     double of_keys, double of_residual) {
  const double keys = other.distinct(other_keys);
  return std::min(keys * of_keys, 1.0) * (1 - std::pow(1 - of_residual, other.rows / keys));
}

// A value that has no equal in the other input is gone.
void keep_common_values(const JoinKey& key, RelationEstimate& left, RelationEstimate& right) {
  if (key.left->kind != ExprKind::Column || key.right->kind != ExprKind::Column) {
    return;
  }
  ColumnEstimate& a = *left.find(key.left->column);
  ColumnEstimate& b = *right.find(key.right->column);
  a.distinct = b.distinct = std::min(a.distinct, b.distinct);
  a.keys_of = b.keys_of =
      !b.keys_of || (a.keys_of && a.keys_of->rows < b.keys_of->rows) ? a.keys_of : b.keys_of;
  if (key.nulls == NullMatch::Never) {
    a.null_share = b.null_share = 0;
  }
}

}  // namespace

JoinSize estimate_join_size(const Join& join, const RelationEstimate& left,
                            const RelationEstimate& right, FilterEstimator& filters) {
  if (join.kind == JoinKind::Mark) {
    return {left.rows};
  }
  std::vector<KeyPair> pairs;
  std::vector<ColumnEstimate> left_keys;
  std::vector<ColumnEstimate> right_keys;
  ExprList residual;
  for (const ExprPtr& predicate : join.predicates) {
    if (const std::optional<JoinKey> key = as_key(predicate, left, right)) {
      left_keys.push_back(left.values_of(key->left));
      right_keys.push_back(right.values_of(key->right));
      pairs.push_back({left_keys.back(), right_keys.back(), key->nulls});
    } else {
      residual.push_back(predicate);
    }
  }
  double of_residual = 1;
  if (!residual.empty()) {
    of_residual = filters.selectivity(residual, {left.rows * right.rows, {}, {&left, &right}});
  }
  const double of_keys = key_selectivity(pairs);
  const double matches = left.rows * right.rows * of_keys * of_residual;
  const double left_matched = matched_share(right, right_keys, of_keys, of_residual);
  switch (join.kind) {
    case JoinKind::Inner:
      return {matches};
    case JoinKind::Semi:
      return {left.rows * left_matched};
    case JoinKind::Anti:
      return {left.rows * std::max(1 - left_matched, kLeastUnmatched)};
    case JoinKind::Single:
      return {left.rows, 0, 1 - left_matched};
    default:
      break;
  }
  const double left_alone = left.rows * (1 - left_matched);
  const double right_alone =
      join.kind == JoinKind::Full
          ? right.rows * (1 - matched_share(left, left_keys, of_keys, of_residual))
          : 0;
  const double rows = std::max(matches + left_alone, left.rows) + right_alone;
  return {rows, right_alone / rows, left_alone / rows};
}

RelationEstimate estimate_join_output(const Join& join, const JoinSize& size, RelationEstimate left,
                                      RelationEstimate right) {
  std::vector<JoinKey> keys;
  if (join.kind == JoinKind::Inner || join.kind == JoinKind::Semi) {
    for (const ExprPtr& predicate : join.predicates) {
      if (const std::optional<JoinKey> key = as_key(predicate, left, right)) {
        keys.push_back(*key);
      }
    }
  }
  // A join that multiplies rows may still keep few of them.
  double left_kept = size.rows / left.rows;
  double right_kept = size.rows / right.rows;
  for (const JoinKey& key : keys) {
    const ColumnEstimate a = left.values_of(key.left);
    const ColumnEstimate b = right.values_of(key.right);
    const double selectivity = equality_selectivity(a, b, key.nulls);
    left_kept = std::min(left_kept, b.distinct * selectivity);
    right_kept = std::min(right_kept, a.distinct * selectivity);
  }
  left.thin(left_kept);
  right.thin(right_kept);
  for (const JoinKey& key : keys) {
    keep_common_values(key, left, right);
  }
  RelationEstimate output = std::move(left);
  for (ColumnEstimate& column : output.columns) {
    pad(column, size.left_padded);
  }
  if (passes_on_right(join.kind)) {
    for (ColumnEstimate& column : right.columns) {
      pad(column, size.right_padded);
      output.columns.push_back(std::move(column));
    }
  }
  if (join.mark) {
    output.columns.push_back({.column = join.mark->column, .distinct = 2, .domain = 2});
  }
  output.set_rows(size.rows);
  return output;
}

void pad(ColumnEstimate& column, double share) {
  column.null_share += (1 - column.null_share) * share;
  column.unlike_sample = column.unlike_sample || share > 0;
}

}  // namespace crosswind
