// Which non-inner joins may pass each other: the conflict detector CD-C of Moerkotte, Fender and
// Eich, "On the Correct and Complete Enumeration of the Core Search Space" (2013).
//
// In (a LEFT JOIN b ON p(a, b)) SEMI JOIN c ON q(b, c), the semi join reads only b and c. But it
// does not associate with the left join below it: a LEFT JOIN (b SEMI JOIN c) would pad rows that
// must go. That gives the rule "with b, also a", and since the semi join always has b, it simply
// needs {a, b} on its left.
#pragma once

#include <span>

#include "optimizer/graph/join_graph.h"
#include "plan/column_set.h"

namespace crosswind {

// A non-inner join where the query has it.
struct WrittenJoin {
  struct Input {
    RelationSet relations;
    ColumnSet columns;
    RelationSet pinned;  // What the inner joins and conjuncts of its outermost scope need.
  };

  Input left;
  Input right;
  NonInnerJoin reordered;
};

// Widens `upper.reordered.left` and `right`, and adds rules, so that it passes none of the earlier
// joins with which it conflicts. Those that are not below it are ignored.
void add_conflicts(WrittenJoin& upper, std::span<const WrittenJoin> earlier);

}  // namespace crosswind
