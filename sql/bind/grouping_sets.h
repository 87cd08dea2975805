// Several grouping sets out of two groupings and a join. The input is grouped once, by all keys.
// Each of those groups is then copied for each set, with NULL for the keys that the set lacks, and
// the copies are grouped again. For ROLLUP (a, b):
//
//   finest groups        sets                     copies
//   a  b  sum            set  has a  has b        set  a     b     sum
//   1  7  10      x      0    no     no      =    0    NULL  NULL  10
//                        1    yes    no           1    1     NULL  10
//                        2    yes    yes          2    1     7     10
//
// The argument of a DISTINCT aggregate cannot be merged, so it is one more key of the finest
// groups.
#pragma once

#include <vector>

#include "sql/ast.h"
#include "sql/bind/plan_builder.h"

namespace crosswind::sql {

struct GroupingSets {
  // A key that some set lacks.
  struct Key {
    ColumnRef input;
    ColumnRef output;
    std::vector<bool> in_set;
  };

  // What a call of GROUPING() gives for each set.
  struct Mask {
    ColumnRef column;
    std::vector<int32_t> values;
  };

  // `aggregate` has the outputs, and the keys that all sets share.
  NodePtr group(NodePtr input, Aggregate aggregate, PlanBuilder& builder) const;
  // Only the copying, for rows that cannot be grouped first. Adds the keys that tell the copies'
  // groups apart to the shared ones, and adapts the `arguments` that are to read the copies.
  NodePtr copy_rows(NodePtr input, std::vector<ColumnRef>& group_keys,
                    const std::vector<ExprPtr*>& arguments, PlanBuilder& builder) const;

  size_t count = 1;
  std::vector<Key> keys;
  std::vector<Mask> masks;
};

}  // namespace crosswind::sql
