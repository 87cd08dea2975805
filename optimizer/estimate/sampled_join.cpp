#include "optimizer/estimate/sampled_join.h"

#include <algorithm>
#include <cmath>

#include "optimizer/estimate/statistics.h"

namespace crosswind {
namespace {

// Chance alone puts a count so many standard deviations from its mean now and then.
constexpr double kChanceDeviations = 2;

// The guess if the count may differ from it by chance, and otherwise the nearer to the count the
// more it differs, as in James and Stein's estimator. The square root of a count has a deviation of
// a half, whatever its mean.
double weigh(double guess, double count) {
  const double difference = std::sqrt(count) - std::sqrt(guess);
  const double chance = kChanceDeviations / 2;
  if (std::abs(difference) <= chance) {
    return guess;
  }
  return std::pow(std::sqrt(count) - chance * chance / difference, 2);
}

}  // namespace

double sampled_lift(const ColumnEstimate& referring, const ColumnEstimate& key, double guessed) {
  if (!referring.source || !key.source || key.source->filters.empty() ||
      !JoinSynopsis::is_possible(referring.column.type, *key.source->table, key.index)) {
    return 1;
  }
  const Source& source = *referring.source;
  const double tried = source.statistics->count(*source.table, source.filters).value_or(0);
  const double guess = guessed * tried;
  const std::optional<double> hits =
      guess > 0 ? source.statistics->count_matched(referring, key) : std::nullopt;
  return hits ? weigh(guess, *hits) / guess : 1;
}

}  // namespace crosswind
