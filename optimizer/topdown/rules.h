// The rules that fill a group of the memo.
//
// An exploration rule gives logical expressions for a group, and an implementation rule the ways to
// carry out one of those. Cutting the join graph stands in for commutativity and associativity,
// whose duplicate-free forms miss plans once cross products are barred. A rule only proposes: the
// search space checks, prices and adds enforcers.
#pragma once

#include "optimizer/cost/search_space.h"
#include "optimizer/topdown/partitioner.h"

namespace crosswind {

// A connected set of relations, and what a rule may ask about it.
struct ExploredGroup {
  const RelationSet& relations;
  // Each way to cut it into two connected sets, as the side without its lowest relation.
  const std::vector<RelationSet>& cuts;
  SearchSpace& space;
};

// It has one of the two.
struct Rule {
  // Appends sets that the group may be cut into, one side of each. Illegal ones are passed over.
  std::function<void(const ExploredGroup& group, std::vector<RelationSet>& sides)> explore;
  // Appends techniques, out of those that add_techniques() would give.
  std::function<void(const JoinStep& step, SearchSpace& space, std::vector<LocalJoin>& ways)>
      implement;
};

extern const StrategySetting<Rule> kDisabledRules;

// Fires the rules that are switched on.
class Rules {
 public:
  explicit Rules(SearchSpace& space);

  // The legal pairs that they give, each once.
  const std::vector<JoinPair>& explore(const RelationSet& relations);
  std::span<const Alternative> implement(const JoinPair& pair);

 private:
  void check_ways(const Strategy<Rule>& rule, const JoinStep& step);

  SearchSpace& space_;
  Partitioner partitioner_;
  std::vector<const Strategy<Rule>*> rules_;
  std::vector<RelationSet> cuts_;
  std::vector<RelationSet> sides_;
  std::vector<JoinPair> pairs_;
  std::vector<LocalJoin> ways_;
};

}  // namespace crosswind
