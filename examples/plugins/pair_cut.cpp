// A Cascades rule: cuts a group only where one side is a pair of relations. In place of bushy_cut
// it still finds the bushy plans that matter in a snowflake schema, and tries fewer.
//
//   load 'libpair_cut.so';
//   set planner = 'topdown'; set disabled_rules = 'bushy_cut';
#include "engine/plugin.h"
#include "optimizer/topdown/rules.h"

namespace {

using namespace crosswind;

void explore(const ExploredGroup& group, std::vector<RelationSet>& sides) {
  for (const RelationSet& side : group.cuts) {
    if (side.size() == 2 || (group.relations - side).size() == 2) {
      sides.push_back(side);
    }
  }
}

}  // namespace

CROSSWIND_PLUGIN(registry) {
  registry.add(kDisabledRules, "pair_cut", "cuts two relations off a group", {.explore = explore});
}
