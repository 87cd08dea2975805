#include "plan/hints.h"

namespace crosswind {

const Setting kHints = Setting::text(
    "hints",
    "Hints for each statement that reads a table, beside those in its comments. It steers a query "
    "without editing it: Leading((a b) c) Build(a).");

std::string_view hint_name(JoinAlgorithm algorithm) {
  return algorithm == JoinAlgorithm::Hash    ? "HashJoin"
         : algorithm == JoinAlgorithm::Merge ? "MergeJoin"
                                             : "NestedLoops";
}

}  // namespace crosswind
