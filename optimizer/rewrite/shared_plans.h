// The order in which shared sub-plans read each other.
#pragma once

#include "optimizer/rewrite/editing.h"

namespace crosswind::rewrite {

// Applies the rule to the root, and then to each shared sub-plan after all that read it.
void rewrite_readers_first(Plan& plan, const Rule& rule);

}  // namespace crosswind::rewrite
