// Records what a search looks at, so as to say afterwards which alternatives lost, and by how much.
#pragma once

#include "optimizer/cost/search_space.h"
#include "optimizer/optimizer_profile.h"

namespace crosswind {

class SearchTrace {
 public:
  // It is the space's observer for as long as it lives.
  explicit SearchTrace(SearchSpace& space);
  SearchTrace(const SearchTrace&) = delete;
  ~SearchTrace() { space_.observer = nullptr; }

  OptimizerProfile::Search finish(const BestPlans& plans, std::string planner, double saving,
                                  double time_ms);

 private:
  struct Entry {
    JoinChoice choice;
    SearchSpace::Seen seen = SearchSpace::Seen::Costed;
  };

  void note(const Entry& entry);
  OptimizerProfile::Option option_of(const Entry& entry) const;
  void add_joins(const Goal& goal, const BestPlans& plans, OptimizerProfile::Search& search);

  SearchSpace& space_;
  std::vector<std::string> names_;
  boost::unordered_flat_map<RelationSet, std::vector<Entry>> cheapest_;
};

}  // namespace crosswind
