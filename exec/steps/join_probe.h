// The parts of a join's lowering that a group-join puts together in its own way.
#pragma once

#include "exec/steps/join_build.h"

namespace crosswind {

// Runs the build input, unless an earlier round of a recursion has.
std::shared_ptr<const JoinBuild> build_once(Execution& execution, const JoinSides& sides,
                                            const ColumnSet& needed);

// The pairs of rows that match. Running it marks their build rows, if those have marks.
Stream matching_pairs(Execution& execution, const JoinSides& sides, const JoinBuild& build,
                      const ColumnSet& needed);

// The build rows that have no mark by the time it runs, padded with NULLs.
Stream padded_build_rows(Execution& execution, const JoinSides& sides, const JoinBuild& build);

}  // namespace crosswind
