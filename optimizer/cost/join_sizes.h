// What a cost model is told about the joins of one graph: how many rows flow, and how wide.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "optimizer/estimate/set_estimator.h"

namespace crosswind {

// The rows of a set of relations, on their way from one join to the next.
struct JoinFlow {
  double rows = 0;
  double ungrouped_rows = 0;  // As its scans see them, below any partial grouping.
  double relation_rows = 0;   // Of all its relations together.
  double width = 0;           // In words.
  size_t largest = 0;         // The relation that is likely to stream through its joins.
};

// A partial grouping of a set's rows, which leaves a share of them for all joins above.
struct AssumedGrouping {
  RelationSet set;  // Empty if there is none.
  double share = 1;
};

class JoinSizes {
 public:
  // What a relation does to each row that its scans let through, and so a join filter could save.
  struct InnerWork {
    double scanned_cells = 0;
    double grouped_rows = 0;
    double probed_rows = 0;
  };

  // `read_above` holds the columns that must be carried to the top of the joins.
  JoinSizes(const JoinGraph& graph, SetEstimator& estimates, const ColumnSet& read_above,
            bool counts_on_filters = true);

  const JoinGraph& graph;
  SetEstimator& estimates;

  // What the set's own top join gives, before any grouping of this very set.
  JoinFlow output(const RelationSet& set) { return flow(set, set != grouping_.set); }
  // What it gives the next join, before that one's filters.
  JoinFlow input(const RelationSet& set) { return flow(set, true); }
  // Of output(), for a search that looks at many sets once each.
  double rows(const RelationSet& set) const;

  const InnerWork& inner_work(size_t relation) const { return inner_work_[relation]; }
  // Whether costs may count on a join filter on the term.
  bool is_filterable(TermId term);

  void assume_grouping(const AssumedGrouping& grouping) { grouping_ = grouping; }
  const AssumedGrouping& assumed_grouping() const { return grouping_; }

 private:
  JoinFlow flow(const RelationSet& set, bool grouped);
  double share_left(const RelationSet& set, double rows) const;
  double width(const RelationSet& set) const;

  std::vector<double> carried_widths_;           // By relation.
  std::vector<InnerWork> inner_work_;            // By relation.
  std::vector<std::optional<bool>> filterable_;  // By term, once asked.
  boost::unordered_flat_map<RelationSet, JoinFlow> flows_;
  AssumedGrouping grouping_;
};

struct SizedJoin {
  SizedJoin(const JoinStep& step, JoinSizes& sizes)
      : step(step),
        sizes(sizes),
        left(sizes.input(step.left)),
        right(sizes.input(step.right)),
        output(sizes.output(step.left | step.right)) {}

  const JoinFlow& input(Side side) const { return side == Side::Left ? left : right; }

  const JoinStep& step;
  JoinSizes& sizes;
  JoinFlow left;
  JoinFlow right;
  JoinFlow output;
};

}  // namespace crosswind
