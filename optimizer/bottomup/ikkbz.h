// The best left-deep order of a tree of joins under C_out, in polynomial time: Ibaraki and Kameda
// (1984), and Krishnamurthy, Boral and Zaniolo (1986).
//
// Once the first relation is fixed, each other one multiplies the rows so far by a factor of its
// own, and it is best to join them by ascending rank, (factor - 1) / cost. But none can come before
// its parent. If b multiplies by 10 and its child c by 0.01, the two become one run bc, which
// multiplies by 0.1 at a cost of 10.1, and is ranked as a whole.
#pragma once

#include <vector>

#include "optimizer/estimate/set_estimator.h"

namespace crosswind {

// Of a graph with cycles it sees the spanning tree of the most selective edges.
std::vector<size_t> ikkbz_order(const JoinGraph& graph, SetEstimator& estimates);

}  // namespace crosswind
