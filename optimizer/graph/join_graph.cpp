#include "optimizer/graph/join_graph.h"

#include <algorithm>

namespace crosswind {
namespace {

// Whether this join is the first to have all of `needs`.
bool completes(const JoinPair& pair, const RelationSet& needs) {
  return needs.intersects(pair.left) && needs.intersects(pair.right) &&
         (pair.left | pair.right).contains_all(needs);
}

bool obeys(const RelationSet& set, const std::vector<ConflictRule>& rules) {
  return std::ranges::all_of(rules, [&](const ConflictRule& rule) {
    return !set.intersects(rule.trigger) || set.contains_all(rule.required);
  });
}

}  // namespace

void JoinGraph::add_edge(const RelationSet& left, const RelationSet& right) {
  if (left.size() == 1 && right.size() == 1) {
    adjacent_[left.lowest()] |= right;
    adjacent_[right.lowest()] |= left;
    return;
  }
  const auto is_same = [&](const Edge& edge) { return edge.left == left && edge.right == right; };
  if (std::ranges::none_of(hyperedges_, is_same)) {
    hyperedges_.push_back({left, right});
    hyperedges_.push_back({right, left});
  }
}

void JoinGraph::index_conjuncts() {
  const auto by_relation = [&](const auto& conjuncts, auto relations_of) {
    std::vector<std::vector<uint32_t>> positions(relations.size() + 1);
    for (uint32_t i = 0; i < conjuncts.size(); ++i) {
      for (const size_t relation : conjuncts[i].*relations_of) {
        positions[relation].push_back(i);
      }
      positions.back().push_back(i);
    }
    return positions;
  };
  classes_of_ = by_relation(classes, &EquivalenceClass::relations);
  conditions_of_ = by_relation(conditions, &Condition::needs);
}

std::optional<JoinPair> JoinGraph::pair(const RelationSet& a, const RelationSet& b) const {
  JoinPair pair{a, b};
  return connects(a, b) && find_operator(pair) ? std::optional(pair) : std::nullopt;
}

JoinStep JoinGraph::step(const JoinPair& pair) const {
  const RelationSet& a = pair.left;
  const RelationSet& b = pair.right;
  JoinStep step{pair};
  if (step.non_inner != nullptr) {
    for (const Condition& condition : step.non_inner->conditions) {
      add_condition(condition, step);
    }
  }
  const size_t reader = b.size() == 1 ? b.lowest() : a.size() == 1 ? a.lowest() : relations.size();
  for (const uint32_t position : classes_of_[reader]) {
    const EquivalenceClass& equal = classes[position];
    if (equal.relations.intersects(a) && equal.relations.intersects(b)) {
      // The largest relation is the one that streams, so its column needs no carrying.
      const auto member_in = [&](const RelationSet& set) {
        return *std::ranges::find_if(
            equal.members, [&](TermId member) { return set.intersects(terms[member].relations); });
      };
      step.keys.push_back({member_in(a), member_in(b), NullMatch::Never, &equal});
    }
  }
  for (const uint32_t position : conditions_of_[reader]) {
    const Condition& condition = conditions[position];
    if (!completes(step, condition.needs)) {
      continue;
    }
    if (step.non_inner != nullptr) {
      step.filters.push_back(&condition);
    } else {
      add_condition(condition, step);
    }
  }
  return step;
}

bool JoinGraph::connects(const RelationSet& a, const RelationSet& b) const {
  for (const size_t relation : b) {
    if (adjacent_[relation].intersects(a)) {
      return true;
    }
  }
  return std::ranges::any_of(hyperedges_, [&](const Edge& edge) {
    return a.contains_all(edge.left) && b.contains_all(edge.right);
  });
}

// Notes the non-inner join that the pair completes, if any. False if it cannot be applied here.
bool JoinGraph::find_operator(JoinPair& pair) const {
  for (const NonInnerJoin& join : non_inner_joins) {
    if (!completes(pair, join.needs())) {
      continue;
    }
    if (pair.left.contains_all(join.right)) {
      std::swap(pair.left, pair.right);
    }
    if (pair.non_inner != nullptr || !pair.left.contains_all(join.left) ||
        !pair.right.contains_all(join.right) || !obeys(pair.left | pair.right, join.rules)) {
      return false;
    }
    pair.non_inner = &join;
  }
  return true;
}

// As a key if its sides fall on the two inputs, and otherwise as a residual.
void JoinGraph::add_condition(const Condition& condition, JoinStep& step) const {
  if (condition.sides) {
    auto [left, right] = *condition.sides;
    if (step.right.contains_all(terms[left].relations)) {
      std::swap(left, right);
    }
    if (step.left.contains_all(terms[left].relations) &&
        step.right.contains_all(terms[right].relations)) {
      const bool strict = condition.predicate->comparison == Comparison::Equal;
      step.keys.push_back({left, right, strict ? NullMatch::Never : NullMatch::Always});
      return;
    }
  }
  step.residual.push_back(&condition);
}

bool is_join_tree(const Node& node) {
  return node.as<Filter>() != nullptr ? is_join_tree(*node.inputs[0]) : node.as<Join>() != nullptr;
}

}  // namespace crosswind
