// The domain of a dependent join: the different values that its left input gives the columns which
// its right input reads. The right input is evaluated once for each, all at the same time.
#pragma once

#include "optimizer/rewrite/renaming.h"
#include "optimizer/rewrite/rewrites.h"

namespace crosswind::rewrite {

class Domain {
 public:
  // Further values do no harm, since the final join drops their rows, unless they can make the
  // right input raise an error. Then the domain must be exact.
  Domain(Context& context, NodePtr left, const NodePtr& right);

  bool exact() const { return exact_; }

  // A new sub-plan with one row for each combination of values of some of the columns.
  Renamed read(const ColumnSet& columns);
  // `outer IS NOT DISTINCT FROM inner` for each of the columns, as each side has renamed it.
  ExprList same_values(const ColumnSet& columns, const Renaming& outer,
                       const Renaming& inner) const;
  std::vector<ColumnRef> among(const ColumnSet& columns) const;

  // What must take the place of the left input, once all reads are done.
  const NodePtr& left() const { return left_; }

 private:
  // Chooses the source within that part of the left input, and gives what is to replace the part.
  NodePtr with_source(const NodePtr& node);

  Context& context_;
  NodePtr left_;
  std::vector<ColumnRef> columns_;
  bool exact_;
  NodePtr source_;  // A leaf, which every read duplicates.
};

// Whether evaluating a correlated sub-plan for further values of its free columns can raise an
// error.
bool correlated_part_can_fail(const NodePtr& node, PlanAnalysis& analysis);

}  // namespace crosswind::rewrite
