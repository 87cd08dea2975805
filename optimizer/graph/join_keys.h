// Terms that any join of a graph equates count as one key, on which rows can be sorted or hashed.
//
// After an outer join that can be too hopeful. It is safe, since a plan gets the sorts and
// exchanges that it turns out to need.
#pragma once

#include "optimizer/graph/join_graph.h"

namespace crosswind {

class JoinKeys {
 public:
  using Key = TermId;  // The one that stands for all that are equated with it.

  explicit JoinKeys(const JoinGraph& graph);

  Key of(TermId term) const { return keys_[term]; }
  // The relations of its terms.
  const RelationSet& readers(Key key) const { return readers_[key]; }

 private:
  std::vector<Key> keys_;             // By term.
  std::vector<RelationSet> readers_;  // By key.
};

}  // namespace crosswind
