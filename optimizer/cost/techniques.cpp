#include "optimizer/cost/techniques.h"

#include "plan/ordering.h"
#include "plan/properties.h"

namespace crosswind {
namespace {

void add_build_sides(JoinAlgorithm algorithm, const JoinStep& step, size_t key,
                     std::vector<LocalJoin>& ways) {
  for (const Side build : {Side::Right, Side::Left}) {
    if (step.can_build(build)) {
      ways.push_back({{algorithm, build, static_cast<uint16_t>(key)}});
    }
  }
}

// The first key that it can walk along, and any other that an input may be sorted on already.
void add_merge_joins(const JoinStep& step, const JoinGraph& graph,
                     const PhysicalProperties& properties, std::vector<LocalJoin>& ways) {
  const size_t before = ways.size();
  for (size_t i = 0; i < std::min<size_t>(step.keys.size(), UINT16_MAX); ++i) {
    const JoinStep::Key& key = step.keys[i];
    if ((ways.size() == before || properties.may_ascend_on(key.left)) &&
        can_merge_on(*graph.terms[key.left].expression, *graph.terms[key.right].expression,
                     key.nulls)) {
      add_build_sides(JoinAlgorithm::Merge, step, i, ways);
    }
  }
}

bool hashes_on_test(const JoinStep& step) {
  return step.kind() == JoinKind::Mark && step.residual.empty() &&
         step.non_inner->join.mark->test && is_equality(step.non_inner->join.mark->test);
}

std::vector<std::string> algorithm_names() {
  using enum JoinAlgorithm;
  return {std::string(to_string(Hash)),
          std::string(to_string(Merge)),
          std::string(to_string(NestedLoops)),
          std::string(to_string(GroupingAlgorithm::Hash)),
          std::string(to_string(GroupingAlgorithm::Streaming)),
          std::string(to_string(GroupingAlgorithm::GroupJoin))};
}

}  // namespace

const Setting kDisabledAlgorithms = Setting::names_of(
    "disabled_algorithms", algorithm_names(),
    "Ways to join and to group that any planner picks only where no other can do the job.");

void add_techniques(JoinAlgorithm algorithm, const JoinStep& step, const JoinGraph& graph,
                    const PhysicalProperties& properties, std::vector<LocalJoin>& ways) {
  if (algorithm == JoinAlgorithm::Merge) {
    add_merge_joins(step, graph, properties, ways);
  } else if (algorithm == JoinAlgorithm::NestedLoops || !step.keys.empty() ||
             hashes_on_test(step)) {
    add_build_sides(algorithm, step, 0, ways);
  }
}

}  // namespace crosswind
