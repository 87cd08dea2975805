// The join hypergraph: a tree of Joins and Filters taken apart into what any order must respect.
//
// Inner joins leave only their conjuncts behind; every other join stays one operator. Each conjunct
// and operator is applied by the first join that has all the relations it needs. So what has been
// applied depends on the set of relations alone, and all plans for one set give the same rows.
#pragma once

#include <boost/container/small_vector.hpp>
#include <optional>
#include <vector>

#include "optimizer/graph/relation_set.h"
#include "plan/plan.h"

namespace crosswind {

// An input of the joins, and the conjuncts that read it alone.
struct Relation {
  NodePtr node;
  ExprList filters;
};

// One side of an equality, which may become a join key.
struct Term {
  ExprPtr expression;
  RelationSet relations;  // That it reads.
};

using TermId = uint32_t;  // A position in JoinGraph::terms.

struct Condition {
  struct Sides {
    TermId left = 0;
    TermId right = 0;
  };

  ExprPtr predicate;
  RelationSet needs;           // What it reads, and the outer joins that must come first.
  std::optional<Sides> sides;  // If it equates expressions over different relations.
};

// Columns that inner joins make equal. Any two of the relations may be joined on them, and a join
// compares one pair of them however many equalities were written.
struct EquivalenceClass {
  std::vector<TermId> members;  // One for each relation, the largest relation first.
  RelationSet relations;
};

// A set that has any of `trigger` must have all of `required`.
struct ConflictRule {
  RelationSet trigger;
  RelationSet required;
};

struct NonInnerJoin {
  Join join;
  std::vector<Condition> conditions;  // Of its predicates.
  RelationSet left;                   // The least that each input must hold.
  RelationSet right;
  std::vector<ConflictRule> rules;

  RelationSet needs() const { return left | right; }
};

// Lets a set that holds all of `left` join one that holds all of `right`.
struct Edge {
  RelationSet left;
  RelationSet right;
};

// Two sets that may be joined, in the order that the kind of join requires. It points into the
// graph.
struct JoinPair {
  JoinKind kind() const { return non_inner != nullptr ? non_inner->join.kind : JoinKind::Inner; }
  const RelationSet& input(Side side) const { return side == Side::Left ? left : right; }
  bool can_build(Side side) const {
    return side == Side::Right || (kind() != JoinKind::Mark && kind() != JoinKind::Single);
  }

  RelationSet left;
  RelationSet right;
  const NonInnerJoin* non_inner = nullptr;
};

// What joining them has to do.
struct JoinStep : JoinPair {
  struct Key {
    TermId term(Side side) const { return side == Side::Left ? left : right; }

    TermId left = 0;
    TermId right = 0;
    NullMatch nulls = NullMatch::Never;
    const EquivalenceClass* equivalents = nullptr;
  };
  using Conditions = boost::container::small_vector<const Condition*, 4>;

  boost::container::small_vector<Key, 4> keys;
  Conditions residual;
  Conditions filters;  // On the output of a non-inner join.
};

// What may be inner-joined in any order: the inputs of a block of inner joins, each a relation or a
// full join. The whole tree has one, and so has each input that a non-inner join pads or hides.
using Scope = std::vector<RelationSet>;

class JoinGraph {
 public:
  std::vector<Relation> relations;
  std::vector<Term> terms;
  std::vector<EquivalenceClass> classes;
  std::vector<Condition> conditions;  // Of inner joins and filters, other than in a class.
  std::vector<NonInnerJoin> non_inner_joins;
  std::vector<Scope> scopes;  // Each after those inside it.

  explicit JoinGraph(std::vector<Relation> inputs)
      : relations(std::move(inputs)), adjacent_(relations.size()) {}

  RelationSet all() const { return RelationSet::first(relations.size()); }

  // To be called once the classes and conditions are complete.
  void index_conjuncts();
  void add_edge(const RelationSet& left, const RelationSet& right);
  // The relations that share an edge between two single relations with this one.
  const RelationSet& adjacent(size_t relation) const { return adjacent_[relation]; }
  RelationSet adjacent(const RelationSet& set) const {
    RelationSet found;
    for (const size_t relation : set) {
      found |= adjacent_[relation];
    }
    return found;
  }
  // All other edges, once in each direction.
  const std::vector<Edge>& hyperedges() const { return hyperedges_; }

  // The one test of legality. Nothing if no edge connects the two disjoint sets, or if joining them
  // would change the answer.
  std::optional<JoinPair> pair(const RelationSet& a, const RelationSet& b) const;
  JoinStep step(const JoinPair& pair) const;

 private:
  bool connects(const RelationSet& a, const RelationSet& b) const;
  bool find_operator(JoinPair& pair) const;
  void add_condition(const Condition& condition, JoinStep& step) const;

  std::vector<RelationSet> adjacent_;
  std::vector<Edge> hyperedges_;
  // For each relation, the positions of those that read it; and lastly all.
  std::vector<std::vector<uint32_t>> classes_of_;
  std::vector<std::vector<uint32_t>> conditions_of_;
};

// Whether the node belongs to a join graph rather than being an input of one: a Join, or Filters
// on top of one.
bool is_join_tree(const Node& node);

// Takes the tree apart. It must have at most RelationSet::kCapacity inputs, each with its estimate.
// The graph is connected: where the query leaves it in pieces, edges stand for cross products.
JoinGraph build_join_graph(const NodePtr& tree);

}  // namespace crosswind
