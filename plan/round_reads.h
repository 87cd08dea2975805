// Which parts of a plan give other rows in each round of a recursion.
#pragma once

#include <set>
#include <unordered_map>

#include "plan/plan.h"

namespace crosswind {

// Works on demand, and for each node once. The nodes must outlive it.
class RoundReads {
 public:
  explicit RoundReads(const Plan& plan) : plan_(plan) {}

  // The recursions around the sub-plan whose last round it reads, also through shared sub-plans.
  const std::set<RecursionId>& of(const Node& node);

 private:
  const Plan& plan_;
  std::unordered_map<const Node*, std::set<RecursionId>> known_;
};

}  // namespace crosswind
