// The share of rows that pass a predicate, guessed from ranges and counts without seeing a row.
#pragma once

#include <functional>

#include "optimizer/estimate/relation_estimate.h"

namespace crosswind {

// The guess for the operands of OR and NOT, each given as its conjuncts.
using OperandSelectivity = std::function<double(const ExprList&)>;

// Conjuncts are independent, but for bounds on one column and equalities of one composite key.
double metadata_selectivity(const ExprList& conjuncts, const RelationEstimate& input,
                            const OperandSelectivity& of_operand);
// The same, with metadata for the operands too.
double metadata_selectivity(const ExprList& conjuncts, const RelationEstimate& input);

}  // namespace crosswind
