// Searches one join graph: with the planner that the settings name, and past its budget with ever
// cheaper ones.
#pragma once

#include "optimizer/cost/search_space.h"
#include "optimizer/optimizer_profile.h"

namespace crosswind {

extern const StrategySetting<Search> kPlanner;
extern const Setting kSeed;

// Gives the space what the settings say of every search. `graph_number` tells apart the graphs of
// one statement.
void configure(SearchSpace& space, uint64_t graph_number);

// The best plan found is that of the goal which requires nothing. If there is none, the result lacks
// that goal. Adds to the profile's counters and fallbacks, and to its searches if those are traced.
BestPlans search_joins(SearchSpace& space, OptimizerProfile& profile);

// The same for a graph that has been searched, under what is now assumed. It finds nothing if the
// planner's order does not depend on costs.
BestPlans search_joins_again(SearchSpace& space, OptimizerProfile& profile);

std::vector<const Setting*> search_settings();

}  // namespace crosswind
