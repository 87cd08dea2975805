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

  OptimizerProfile::Search finish(const BestPlans& plans, std::string planner, double forgone,
                                  double time_ms);

 private:
  struct Entry {
    JoinChoice choice;
    SearchSpace::Seen seen = SearchSpace::Seen::Costed;
  };

  void note(const Entry& entry);
  std::vector<Entry> losers_to(const JoinChoice& winner);
  std::vector<std::string> names_in(const RelationSet& set) const;
  OptimizerProfile::Option option_of(const Entry& entry) const;
  void add_joins(const Goal& goal, const BestPlans& plans, OptimizerProfile::Search& search);

  SearchSpace& space_;
  std::vector<std::string> names_;
  // By the joined set, and then by the input that has its lowest relation.
  boost::unordered_flat_map<RelationSet, boost::unordered_flat_map<RelationSet, std::vector<Entry>>>
      seen_;
};

}  // namespace crosswind
