// The strategies of sideways information passing. docs/sideways.md describes them, and
// join_filters.cpp names them.
#pragma once

#include "optimizer/sideways/placement.h"

namespace crosswind::sip {

// build_to_probe.cpp
void minmax(Placement& placement);
void bloom(Placement& placement);
void lookahead(Placement& placement);
// Those filters of lookahead that are estimated to pay.
void lookahead_by_cost(Placement& placement);

// transfer.cpp
void transfer(Placement& placement);

// by_cost.cpp
void by_cost(Placement& placement);

}  // namespace crosswind::sip
