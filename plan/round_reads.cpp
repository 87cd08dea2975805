#include "plan/round_reads.h"

namespace crosswind {

const std::set<RecursionId>& RoundReads::of(const Node& node) {
  if (const auto found = known_.find(&node); found != known_.end()) {
    return found->second;
  }
  std::set<RecursionId> reads;
  for (const NodePtr& input : node.inputs) {
    reads.merge(std::set(of(*input)));
  }
  if (const auto* round = node.as<LastRound>()) {
    reads.insert(round->id);
  } else if (const auto* scan = node.as<SharedScan>()) {
    reads = of(*plan_.shared[scan->index]);
  } else if (const auto* recursion = node.as<RecursiveUnion>()) {
    reads.erase(recursion->id);
  }
  return known_[&node] = std::move(reads);
}

}  // namespace crosswind
