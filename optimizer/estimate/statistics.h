// What one statement may know about tables, as far as its estimator's basis allows. Nothing else in
// the optimizer reads a sample, and this does so only through Evidence.
#pragma once

#include <bitset>
#include <unordered_map>

#include "optimizer/estimate/aids.h"
#include "optimizer/estimate/evidence.h"
#include "optimizer/estimate/relation_estimate.h"

namespace crosswind {

// One flag for each row of a table's sample.
using SampleRows = std::bitset<2048>;

// A predicate that reads one table.
struct TablePredicate {
  ExprPtr predicate;
  TablePtr table;
  std::vector<TableColumn> columns;
  mutable std::optional<SampleRows> hits;  // Once it has been run on the sample.
};

class Statistics {
 public:
  Statistics(Basis basis, const EstimationAids& aids);

  // The same object for the same predicate. `columns` has all that it reads.
  const TablePredicate* predicate(const ExprPtr& predicate, const TablePtr& table,
                                  const RelationEstimate& columns);
  size_t predicates() const { return predicates_.size(); }

  // The rows of the table's sample that pass them all. Nothing if there is no sample to ask.
  std::optional<double> count(const Table& table, const TablePredicates& filters) const;

  // The values, NULL among them, that more than two of those rows have.
  struct Repeated {
    Value value;
    double count = 0;
  };
  std::vector<Repeated> repeated_values(const Table& table, size_t column,
                                        const TablePredicates& filters) const;

 private:
  template <class Inquiry, class LookAtSample>
  std::optional<Finding> find(const Table& table, const Inquiry& inquiry,
                              const LookAtSample& look) const;

  Basis basis_;
  Evidence* evidence_;
  std::unordered_multimap<size_t, TablePredicate> predicates_;  // By the predicate's hash.
};

}  // namespace crosswind
