// Turns the choices of a search into operators.
#pragma once

#include "optimizer/cost/search_space.h"

namespace crosswind {

// The plan for a set of relations, with estimates. Inner joins are turned to build their right.
NodePtr make_join_tree(const RelationSet& set, const BestPlans& best, SearchSpace& space,
                       Estimator& estimator);

}  // namespace crosswind
