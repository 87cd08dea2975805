// What the recursive part of a WITH RECURSIVE query sees of that query while it is bound.
#pragma once

#include "sql/bind/query_binder.h"

namespace crosswind::sql {

struct Recursion {
  RecursionId id = 0;
  std::vector<Relation::Output> outputs;  // None while the first part is bound.
  size_t reads = 0;
};

// Appends an operand of a set operation, which must have as many columns as those before it.
void add_operand(std::vector<Relation>& operands, Relation operand, Position position);

}  // namespace crosswind::sql
