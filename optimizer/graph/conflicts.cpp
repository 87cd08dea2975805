#include "optimizer/graph/conflicts.h"

#include "plan/nulls.h"

namespace crosswind {
namespace {

bool is(const WrittenJoin& join, JoinKind kind) { return join.reordered.join.kind == kind; }

// Whether the join matches nothing with a row in which the input is padded.
bool rejects(const WrittenJoin& join, const WrittenJoin::Input& input) {
  return rejects_nulls(join.reordered.join.predicates, input.columns);
}

// (e1 a e2) b e3 = e1 a (e2 b e3)
bool associate(const WrittenJoin& a, const WrittenJoin& b, const WrittenJoin::Input& e2) {
  if (is(b, JoinKind::Left)) {
    return (is(a, JoinKind::Left) || is(a, JoinKind::Full)) && rejects(b, e2);
  }
  return is(a, JoinKind::Full) && is(b, JoinKind::Full) && rejects(a, e2) && rejects(b, e2);
}

// (e1 a e2) b e3 = (e1 b e3) a e2
bool commute_on_left(const WrittenJoin& a, const WrittenJoin& b, const WrittenJoin::Input& e1) {
  const auto passes = [&](const WrittenJoin& join, const WrittenJoin& other) {
    return !is(other, JoinKind::Full) ||
           ((is(join, JoinKind::Left) || is(join, JoinKind::Full)) && rejects(join, e1));
  };
  return passes(a, b) && passes(b, a);
}

// e1 a (e2 b e3) = e2 b (e1 a e3)
bool commute_on_right(const WrittenJoin& a, const WrittenJoin& b, const WrittenJoin::Input& e3) {
  return is(a, JoinKind::Full) && is(b, JoinKind::Full) && rejects(a, e3) && rejects(b, e3);
}

// A rule that the join's own needs trigger always holds, so it becomes part of them.
RelationSet absorb_rules(RelationSet needs, std::vector<ConflictRule>& rules) {
  for (RelationSet before; before != needs;) {
    before = needs;
    for (const ConflictRule& rule : rules) {
      if (needs.intersects(rule.trigger)) {
        needs |= rule.required;
      }
    }
  }
  std::erase_if(rules, [&](const ConflictRule& rule) { return needs.contains_all(rule.required); });
  return needs;
}

}  // namespace

void add_conflicts(WrittenJoin& upper, std::span<const WrittenJoin> earlier) {
  NonInnerJoin& join = upper.reordered;
  for (const WrittenJoin& lower : earlier) {
    const ConflictRule right_needs_left{lower.right.relations, lower.reordered.left};
    const ConflictRule left_needs_right{lower.left.relations, lower.reordered.right};
    if (upper.left.relations.contains_all(lower.left.relations)) {
      if (!associate(lower, upper, lower.right)) {
        join.rules.push_back(right_needs_left);
      }
      if (!commute_on_left(lower, upper, lower.left)) {
        join.rules.push_back(left_needs_right);
      }
    } else if (upper.right.relations.contains_all(lower.left.relations)) {
      if (!associate(upper, lower, lower.left)) {
        join.rules.push_back(left_needs_right);
      }
      if (!commute_on_right(upper, lower, lower.right)) {
        join.rules.push_back(right_needs_left);
      }
    } else {
      continue;
    }
    // A full join may slip into an input of another, but not below the inner joins that are there.
    if (is(upper, JoinKind::Full) && is(lower, JoinKind::Full)) {
      join.rules.push_back({lower.left.relations, lower.left.pinned});
      join.rules.push_back({lower.right.relations, lower.right.pinned});
    }
  }
  const RelationSet needs = absorb_rules(join.needs(), join.rules);
  join.left = needs & upper.left.relations;
  join.right = needs & upper.right.relations;
}

}  // namespace crosswind
