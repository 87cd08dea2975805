// The rules that fill a group of the memo.
//
// An exploration rule gives logical expressions for a group, and an implementation rule physical
// ones for each of those. One rule that partitions the join graph stands in for commutativity and
// associativity, whose duplicate-free forms miss plans once cross products are barred.
#pragma once

#include "optimizer/topdown/memo.h"
#include "optimizer/topdown/partitioner.h"

namespace crosswind {

struct RuleContext {
  SearchSpace& space;
  Memo& memo;
  Partitioner partitioner;
};

// Fires every rule on the group, and on each expression that a rule gives.
void apply_rules(Group& group, RuleContext& context);

}  // namespace crosswind
