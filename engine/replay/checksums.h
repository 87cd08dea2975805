// Keeps a saved plan from running after damage, or after an edit that could not take effect.
//
// Most of a plan is right only as the optimizer left it: a join filter, a predicate that is marked
// as implied, a partial grouping. So each part has a checksum, over all but an operator's "build"
// and "estimated_rows". Layout, the order of keys and the spelling of numbers do not count.
#pragma once

#include <vector>

#include "engine/replay/value_codec.h"

namespace crosswind::replay {

// The operators of the tree that people read, in the order of their ids.
std::vector<const Json*> shown_operators(const Json& document);

// What belongs under the document's key "checksums".
Json checksums_of(const Json& document);

// Refuses a document whose checksums do not fit, naming a part that has changed.
void verify_checksums(const Json& document);

}  // namespace crosswind::replay
