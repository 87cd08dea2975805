#include "optimizer/graph/join_keys.h"

#include <boost/pending/disjoint_sets.hpp>
#include <unordered_map>

namespace crosswind {

JoinKeys::JoinKeys(const JoinGraph& graph) : readers_(graph.terms.size()) {
  const std::vector<Term>& terms = graph.terms;
  boost::disjoint_sets_with_storage<> sets(terms.size());
  const auto equate_sides = [&](const std::vector<Condition>& conditions) {
    for (const Condition& condition : conditions) {
      if (condition.sides) {
        sets.union_set(condition.sides->left, condition.sides->right);
      }
    }
  };
  equate_sides(graph.conditions);
  for (const NonInnerJoin& join : graph.non_inner_joins) {
    equate_sides(join.conditions);
  }
  for (const EquivalenceClass& equal : graph.classes) {
    for (const TermId member : equal.members) {
      sets.union_set(member, equal.members[0]);
    }
  }
  std::unordered_map<size_t, TermId> by_hash;
  for (TermId term = 0; term < terms.size(); ++term) {
    const TermId first = by_hash.emplace(terms[term].expression->hash, term).first->second;
    if (same(terms[first].expression, terms[term].expression)) {
      sets.union_set(term, first);
    }
  }
  for (TermId term = 0; term < terms.size(); ++term) {
    readers_[keys_.emplace_back(sets.find_set(term))] |= terms[term].relations;
  }
}

}  // namespace crosswind
