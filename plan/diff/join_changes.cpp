// Changes of join order and of build side.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>

#include "plan/diff/changes.h"
#include "plan/diff/wording.h"

namespace crosswind::diff {
namespace {

// Beyond this many joins an order is too long to read, and only the trees show it.
constexpr size_t kMostJoinsSpelt = 24;

std::multiset<Digest> split_of(const SavedNode& node) {
  std::multiset<Digest> scopes;
  for (const SavedNode* input : node.inputs) {
    if (input->scope != 0) {
      scopes.insert(input->scope);
    }
  }
  return scopes;
}

bool splits_differently(const SavedNode& node) {
  return node.branches() && (!node.partner || split_of(node) != split_of(*node.partner));
}

// The top, and all that split differently below it with no unchanged join in between. Top down.
std::vector<SavedNode*> reordered_from(SavedNode& top) {
  std::vector<SavedNode*> joins;
  for (size_t i = 0; i < top.subtree.size();) {
    SavedNode* node = top.subtree[i];
    if (splits_differently(*node)) {
      joins.push_back(node);
    }
    i += node->branches() && !splits_differently(*node) ? node->subtree.size() : 1;
  }
  return joins;
}

// Such as "lineitem ⋈ orders ⋈ (nation ⋈ region)": from left to right as the joins happen.
std::string order_text(const std::vector<SavedNode*>& joins) {
  if (joins.size() > kMostJoinsSpelt) {
    return fmt::format("{} joins, ending in {}", joins.size(), place_of(*joins[0]));
  }
  std::unordered_map<Digest, std::string> texts;  // By scope.
  std::for_each(joins.rbegin(), joins.rend(), [&](const SavedNode* join) {
    std::vector<SavedNode*> inputs = join->inputs;
    if (!join->preserved()) {
      std::ranges::stable_sort(inputs, {}, [&](const SavedNode* input) {
        return std::tuple(!texts.contains(input->scope), !input->past_exchanges().is_join(),
                          input == join->built);
      });
    }
    std::vector<std::string> operands;
    for (const SavedNode* input : inputs) {
      const auto found = texts.find(input->scope);
      operands.push_back(found == texts.end() ? relations_under(*input)
                         : operands.empty()   ? found->second
                                              : "(" + found->second + ")");
    }
    const std::string sign = (join->name == "MergeJoin" ? " merge" : "") + sign_of(*join);
    texts[join->scope] = fmt::format("{}", fmt::join(operands, sign));
  });
  return texts[joins[0]->scope];
}

}  // namespace

void name_join_orders(Changes& changes) {
  for (SavedNode* top : changes.sides[0].nodes) {
    if (!top->partner || !splits_differently(*top) || change_of(*top)) {
      continue;
    }
    Change& change = changes.add(kJoinOrder, {relations_under(*top)});
    change.measure = "rows joined";
    for (SavedNode* start : {top, top->partner}) {
      const std::vector<SavedNode*> joins = reordered_from(*start);
      change.difference.states[start->side] = order_text(joins);
      for (SavedNode* join : joins) {
        Changes::assign(change, *join);
        for (const SavedNode* input : join->inputs) {
          change.rows[start->side] += changes.rows(input->past_exchanges());
        }
      }
    }
  }
}

void name_build_sides(Changes& changes) {
  for (SavedNode* join : changes.sides[0].nodes) {
    const SavedNode* other = join->partner;
    if (!other || !join->built || !other->built || join->moved || change_of(*join) ||
        join->built->scope == other->built->scope) {
      continue;
    }
    const auto builds = [](const SavedNode& node) {
      return "builds " + relations_under(*node.built);
    };
    Change& change = changes.add(kBuildSide, {place_of(*join), states_of(*join, builds)});
    change.measure = "rows built";
    change.rows = {changes.rows(*join->built), changes.rows(*other->built)};
    Changes::assign(change, *join);
  }
}

}  // namespace crosswind::diff
