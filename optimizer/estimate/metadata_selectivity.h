// The share of rows that pass a predicate, guessed from histograms, ranges and counts without
// running it on any row.
#pragma once

#include <functional>

#include "optimizer/estimate/relation_estimate.h"

namespace crosswind {

// The guess for the operands of OR and NOT, each given as its conjuncts.
using OperandSelectivity = std::function<double(const ExprList&)>;

// Whether the conjuncts only compare one column with constants, and its histogram is sharp.
bool has_sharp_answer(const ExprList& conjuncts, const RelationEstimate& input);

// Conjuncts are independent, but for bounds on one column and equalities of one composite key.
double metadata_selectivity(const ExprList& conjuncts, const RelationEstimate& input,
                            const OperandSelectivity& of_operand);
// The same, with metadata for the operands too.
double metadata_selectivity(const ExprList& conjuncts, const RelationEstimate& input);

}  // namespace crosswind
