// The memo of a Cascades search: groups of expressions that give the same rows.
//
// A set of relations identifies its group, since it decides which predicates have been applied.
// Expressions refer to groups, not to plans, so the memo holds all plans without listing any.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "optimizer/cost/search_space.h"

namespace crosswind {

struct Group;

struct LogicalJoin {
  JoinStep step;
  Group* left = nullptr;
  Group* right = nullptr;
};

struct PhysicalJoin {
  Group* left = nullptr;
  Group* right = nullptr;
  Alternative alternative;
};

struct Group {
  RelationSet relations;
  bool explored = false;
  std::vector<PhysicalJoin> expressions;
  std::optional<JoinChoice> winner;  // Once set, it is the optimum.
  // No plan costs less. Failed searches raise it; it is infinite if the group has no plan.
  double lower_bound = 0;
  int failures = 0;
};

class Memo {
 public:
  explicit Memo(CostModel& costs) : costs_(costs) {}

  // Makes the group on first use. It never moves.
  Group& group(const RelationSet& relations) {
    Group*& known = by_relations_[relations];
    if (known == nullptr) {
      known = &groups_.emplace_back(Group{relations});
      known->lower_bound = costs_.lower_bound(relations);
      if (relations.size() == 1) {
        known->winner.emplace();
      }
    }
    return *known;
  }

 private:
  CostModel& costs_;
  std::deque<Group> groups_;
  boost::unordered_flat_map<RelationSet, Group*> by_relations_;
};

}  // namespace crosswind
