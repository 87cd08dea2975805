#include "optimizer/topdown/rules.h"

#include <boost/unordered/unordered_flat_set.hpp>

#include "core/error.h"

namespace crosswind {
namespace {

Rule cutting(bool bushy) {
  return {.explore = [bushy](const ExploredGroup& group, std::vector<RelationSet>& sides) {
    const size_t size = group.relations.size();
    std::ranges::copy_if(group.cuts, std::back_inserter(sides), [&](const RelationSet& side) {
      return bushy == (side.size() > 1 && side.size() + 1 < size);
    });
  }};
}

Strategy<Rule> implementing(JoinAlgorithm algorithm, std::string description) {
  const auto implement = [algorithm](const JoinStep& step, SearchSpace& space,
                                     std::vector<LocalJoin>& ways) {
    space.add_techniques(algorithm, step, ways);
  };
  return {std::string(to_string(algorithm)), std::move(description), {.implement = implement}};
}

}  // namespace

const StrategySetting<Rule> kDisabledRules = StrategySetting<Rule>::all_but(
    "disabled_rules", "rule", "Rules that the topdown planner does not fire.",
    {{"linear_cut", "cuts one relation off a group", cutting(false)},
     {"bushy_cut", "cuts a group into two of several relations each", cutting(true)},
     implementing(JoinAlgorithm::Hash, "a hash join that builds either input"),
     implementing(JoinAlgorithm::Merge, "a merge join, over sorts where the order is missing"),
     implementing(JoinAlgorithm::NestedLoops, "a nested-loop join with either input inside")});

Rules::Rules(SearchSpace& space)
    : space_(space),
      partitioner_(space.graph),
      rules_(kDisabledRules.enabled(space.context.settings())) {}

const std::vector<JoinPair>& Rules::explore(const RelationSet& relations) {
  cuts_.clear();
  partitioner_.for_each_cut(relations, [&](const RelationSet& /*rest*/, const RelationSet& side) {
    space_.spend();
    cuts_.push_back(side);
  });
  sides_.clear();
  bool may_repeat = false;
  for (const Strategy<Rule>* rule : rules_) {
    if (rule->implementation.explore) {
      ++space_.counters.rules_fired;
      const size_t first = sides_.size();
      rule->answering_for([&] {
        rule->implementation.explore({relations, cuts_, space_}, sides_);
        for (RelationSet& side : std::span(sides_).subspan(std::min(first, sides_.size()))) {
          if (side.empty() || side == relations || !relations.contains_all(side)) {
            throw std::invalid_argument("it cut a group at a set that is not a part of it");
          }
          side = side.contains(relations.lowest()) ? relations - side : side;
        }
      });
      may_repeat |= rule->is_plugin();
    }
  }
  boost::unordered_flat_set<RelationSet> seen;
  pairs_.clear();
  for (const RelationSet& side : sides_) {
    if (!may_repeat || seen.insert(side).second) {
      if (const std::optional<JoinPair> pair = space_.try_pair(relations - side, side)) {
        pairs_.push_back(*pair);
      }
    }
  }
  return pairs_;
}

std::span<const Alternative> Rules::implement(const JoinPair& pair) {
  const JoinStep step = space_.graph.step(pair);
  ways_.clear();
  for (const Strategy<Rule>* rule : rules_) {
    if (rule->implementation.implement) {
      ++space_.counters.rules_fired;
      rule->answering_for([&] { rule->implementation.implement(step, space_, ways_); });
      if (rule->is_plugin()) {
        check_ways(*rule, step);
      }
    }
  }
  return space_.alternatives(step, ways_);
}

void Rules::check_ways(const Strategy<Rule>& rule, const JoinStep& step) {
  const std::vector<LocalJoin>& possible = space_.all_ways(step);
  for (const LocalJoin& way : ways_) {
    if (std::ranges::count(possible, way.technique, &LocalJoin::technique) == 0) {
      throw Error(ErrorKind::Plugin, "{} proposed a technique that cannot do this {} join",
                  rule.culprit, to_string(step.kind()));
    }
  }
}

}  // namespace crosswind
