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

struct SearchResult {
  // The best is that of the goal which requires nothing. They lack that goal if there is none.
  BestPlans plans;
  std::optional<OptimizerProfile::Search> trace;  // If searches are traced.
};

// Adds to the profile's counters and fallbacks.
SearchResult search_joins(SearchSpace& space, OptimizerProfile& profile);

// Whether to search again under other costs could give another order.
bool follows_costs(const Settings& settings);

std::vector<const Setting*> search_settings();

}  // namespace crosswind
