// The rows of any set of a join graph's relations, whatever the order in which they are joined.
//
// Each relation, conjunct, equivalence class and non-inner join has one factor, worked out once.
// The guess for a set is the product of the factors that it contains. The estimator may answer
// otherwise, and overrides scale that answer.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <string>
#include <tuple>
#include <vector>

#include "optimizer/estimate/estimator.h"
#include "optimizer/estimate/join_estimate.h"
#include "optimizer/graph/join_graph.h"
#include "plan/column_set.h"
#include "plan/digest.h"

namespace crosswind {

class SetEstimator {
 public:
  SetEstimator(const JoinGraph& graph, Estimator& estimator);

  double rows(const RelationSet& set);
  // Makes that the set's estimate, and scales those of its supersets alike. Smaller sets must come
  // first, and all before any search.
  void override_rows(const RelationSet& set, double rows);

  const Plan& plan() const { return plan_; }
  // The relation's node under its filters, with its estimate.
  NodePtr node_of(size_t relation) const;
  // After the relation's own filters.
  const RelationEstimate& relation(size_t relation) const { return relations_[relation]; }
  // In the relations that it reads, before any join.
  const ColumnEstimate& term(TermId term) const { return terms_[term]; }
  // Its values in the set's join: no more than its relation has rows that match any one neighbour.
  double distinct(TermId term, const RelationSet& set) const;
  // The share of pairs in which two terms are equal.
  double equality(TermId a, TermId b);

 private:
  // Factors are logarithms, since the product of a few dozen tables overflows a double.
  struct Factor {
    RelationSet needs;
    double logarithm = 0;
  };
  // For two relations whose classes make one composite key, or have shared keys. With three such
  // relations the third pair is implied, so of those with one `group` only the first applies.
  struct Correction : Factor {
    // The later relation, the first of the classes, and their number. For a correction from a
    // sample: the relation that has the key, its class, and zero.
    std::tuple<size_t, const EquivalenceClass*, size_t> group;
  };
  struct Reduction {
    size_t neighbour = 0;
    double matching_rows = 0;
  };
  struct Padding {
    const NonInnerJoin* join = nullptr;
    JoinSize size;
  };

  void add_factor(const Factor& factor);
  void add_classes();
  void add_corrections();
  void add_sampled_corrections();
  void add_reach_factors();
  void add_reductions();
  void add_joins_and_conditions(FilterEstimator& filters);
  RelationEstimate joined(const RelationSet& set, const ColumnSet& columns);
  double answer(const RelationSet& set);
  double guess(const RelationSet& set);
  double set_logarithm(const RelationSet& set);
  std::optional<TermId> narrowest_in(const EquivalenceClass& equal, const RelationSet& set) const;
  double class_logarithm(const EquivalenceClass& equal, const RelationSet& set);

  const JoinGraph& graph_;
  const Plan& plan_;
  const Revision* revision_;  // Null if every guess stands.
  RecordedEstimates* recorded_;
  Digest recorded_graph_ = 0;
  std::vector<std::string> names_;  // If there is a revision.
  std::vector<NodePtr> nodes_;
  std::vector<RelationEstimate> relations_;
  std::vector<double> row_logarithms_;
  std::vector<ColumnEstimate> terms_;
  // The factors of two relations are summed in a matrix, since a dense graph has thousands.
  std::vector<RelationSet> paired_;  // By relation: the lower ones that it has such a factor with.
  std::vector<double> pair_logarithms_;  // By the higher relation, and then the lower.
  std::vector<Factor> factors_;
  std::vector<const EquivalenceClass*> large_classes_;
  std::vector<Correction> corrections_;
  std::vector<std::vector<Reduction>> reductions_;  // By relation, the fewest rows first.
  std::vector<Padding> paddings_;
  std::vector<Factor> overrides_;
  boost::unordered_flat_map<RelationSet, double> answers_;
  boost::unordered_flat_map<uint64_t, double> equalities_;
};

}  // namespace crosswind
