// Estimates predicates by running them on tables' samples, backed by metadata.
//
// Conjuncts that read one scan are counted together on the sample rows that earlier filters left,
// so correlations within a table are seen. A count of a few rows says little; it then only bounds
// the guess from metadata. Each predicate is run once per statement.
#pragma once

#include <unordered_map>

#include "optimizer/estimate/relation_estimate.h"

namespace crosswind {

class FilterEstimator {
 public:
  // The share of the rows that pass all conjuncts.
  double selectivity(const ExprList& conjuncts, const RelationEstimate& input);
  // The rows that pass, and the values left in their columns.
  RelationEstimate filter(const ExprList& conjuncts, const RelationEstimate& input);

 private:
  struct Evaluation {
    ExprPtr predicate;
    TablePtr table;
    SampleRows hits;
    size_t sample_size = 0;
  };

  const Evaluation& evaluate(const ExprPtr& predicate, const Source& source,
                             const RelationEstimate& input);
  double sampled_selectivity(const ExprList& conjuncts, const Source& source,
                             const RelationEstimate& input);
  double restrict_values(const ExprList& conjuncts, const RelationEstimate& input,
                         ColumnEstimate& column);

  std::unordered_multimap<size_t, Evaluation> evaluations_;  // By the predicate's hash.
};

}  // namespace crosswind
