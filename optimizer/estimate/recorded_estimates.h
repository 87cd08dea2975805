// Passes one statement's estimates through a Recording (see plan/recording.h), each under a digest
// of the estimator's settings and of all that lies below it.
#pragma once

#include <memory>
#include <span>
#include <unordered_map>

#include "optimizer/estimate/relation_estimate.h"
#include "optimizer/graph/join_graph.h"
#include "plan/recording.h"

namespace crosswind {

class RecordedEstimates {
 public:
  // Null unless the settings have a recording.
  static std::unique_ptr<RecordedEstimates> of(const Plan& plan, const Settings& settings);
  RecordedEstimates(const Plan& plan, Recording& recording, Digest estimator)
      : plan_(plan), recording_(recording), estimator_(estimator) {}

  void settle(const NodePtr& node, RelationEstimate& estimate);
  // Gives the digest under which the graph's other estimates go. `relations` have their filters.
  Digest settle_terms(const JoinGraph& graph, std::span<const NodePtr> relations,
                      std::span<ColumnEstimate> terms);
  double set_rows(Digest graph, const RelationSet& set, double rows);
  double equality(Digest graph, TermId a, TermId b, double share);
  // Of a join filter that is made of some share of the rows of a node.
  double passing(const NodePtr& rows, double share, const ExprList& keys, const NodePtr& scan,
                 std::span<const ColumnRef> columns, double passing);
  // The values that would overload a worker, and the share of the most frequent.
  void settle_frequent(const ColumnEstimate& column, double worker_share, bool has_nulls,
                       std::vector<Value>& values, double& share);

 private:
  Digest question_of(const NodePtr& node);
  void settle_values(Digest question, ColumnEstimate& column);
  void settle_sources(Digest question, RelationEstimate& estimate);

  const Plan& plan_;
  Recording& recording_;
  Digest estimator_;
  std::unordered_map<NodePtr, Digest> questions_;
};

// How many values the column's range has room for. It is all that costs need of the range.
double settled_span(Recording& recording, const ColumnEstimate& column, double span);

}  // namespace crosswind
