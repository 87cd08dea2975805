// The memo of a Cascades search: groups of expressions that give the same rows.
//
// A set of relations identifies its group, since it decides which predicates have been applied.
// Expressions refer to groups, not to plans, so the memo holds all plans without listing any.
#pragma once

#include <algorithm>
#include <deque>
#include <forward_list>
#include <optional>
#include <vector>

#include "optimizer/cost/search_space.h"

namespace crosswind {

struct Group;

// What is known of a group's best plan with one required property, or with none.
struct Requirement {
  Group& group;
  Property property = kNoProperty;
  std::optional<JoinChoice> winner;  // Once set, it is the optimum.
  // No plan costs less. Failed searches raise it; it is infinite if there is no plan.
  double lower_bound = 0;
  int failures = 0;
};

struct LogicalExpression {
  Group* left = nullptr;
  Group* right = nullptr;
  const NonInnerJoin* non_inner = nullptr;
  double least_cost = 0;  // Of the join alone.
  bool implemented = false;
};

struct PhysicalExpression {
  Requirement* left = nullptr;
  Requirement* right = nullptr;
  Alternative alternative;
};

struct Group {
  explicit Group(const RelationSet& set) : relations(set) {}
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;

  // Makes it on first use. It never moves.
  Requirement& requiring(Property property) {
    if (property == kNoProperty || relations.size() == 1) {
      return any;
    }
    const auto known = std::ranges::find(others, property, &Requirement::property);
    return known != others.end()
               ? *known
               : others.emplace_front(Requirement{*this, property, {}, any.lower_bound});
  }

  RelationSet relations;
  bool explored = false;
  std::vector<LogicalExpression> logical;
  std::vector<PhysicalExpression> physical;  // Of the logical ones that have been implemented.
  Requirement any{*this};
  std::forward_list<Requirement> others;
};

class Memo {
 public:
  explicit Memo(SearchSpace& space) : space_(space) {}

  // Makes the group on first use. It never moves.
  Group& group(const RelationSet& relations) {
    Group*& known = by_relations_[relations];
    if (known == nullptr) {
      ++space_.counters.groups;
      known = &groups_.emplace_back(relations);
      known->any.lower_bound = space_.least_cost(relations);
      if (relations.size() == 1) {
        known->any.winner.emplace();
      }
    }
    return *known;
  }

  size_t bytes() const {
    size_t total = bytes_of(by_relations_);
    for (const Group& group : groups_) {
      total += sizeof group + group.logical.capacity() * sizeof(LogicalExpression) +
               group.physical.capacity() * sizeof(PhysicalExpression) +
               std::ranges::distance(group.others) * sizeof(Requirement);
    }
    return total;
  }

 private:
  SearchSpace& space_;
  std::deque<Group> groups_;
  boost::unordered_flat_map<RelationSet, Group*> by_relations_;
};

}  // namespace crosswind
