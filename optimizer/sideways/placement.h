// What a strategy works with: the joins of a physical plan, the filters that would be legal between
// them, and the means to add those that it picks. The plan stays as it is until apply().
#pragma once

#include <unordered_map>

#include "optimizer/distribute/distribute.h"
#include "optimizer/estimate/estimator.h"
#include "optimizer/rewrite/renaming.h"
#include "optimizer/sideways/legality.h"
#include "plan/round_reads.h"

namespace crosswind {

// A legal filter from the rows of one scan to another scan.
struct Transfer {
  NodePtr join;
  Side target_side = Side::Left;
  NodePtr source;
  NodePtr target;
  std::vector<ColumnRef> source_columns;
  std::vector<ColumnRef> target_columns;
};

// Several keys get a filter each, which is cheap and can prune, and then one of them all.
std::vector<std::vector<size_t>> filter_key_sets(size_t keys);

class Placement {
 public:
  struct Target {
    JoinFilterTarget filter;
    double passing = 1;  // The estimated share of the scan's rows.
  };

  Placement(Plan& plan, Estimator& estimator, const Settings& settings);

  // Each comes before the joins below it.
  const std::vector<NodePtr>& joins() const { return joins_; }
  Estimator& estimator() const { return estimator_; }
  // A filter from the join's build side would hold for only one round of a recursion.
  bool builds_in_each_round(const NodePtr& join);
  // Those that cross the join, in either direction.
  static std::vector<Transfer> transfers_across(const NodePtr& join);

  // The share of a scan's rows whose columns are among the keys in a share of some other rows.
  double passing(const NodePtr& rows, double share, const ExprList& keys, const NodePtr& scan,
                 const std::vector<ColumnRef>& columns) const;
  // What exchanges will spend on a scan's rows, or what becomes of them, until they are in the
  // join.
  double moving_cost(const NodePtr& scan, const NodePtr& join);
  // Of a filter that several workers have each made a part of.
  double merging_cost(double keys) const;
  // Whether every worker will have all the node's rows when the operator above it runs.
  bool is_on_all_workers(const NodePtr& node);
  const std::vector<Target>& targets_in(const NodePtr& scan) { return scans_[scan].targets; }

  void add_join_filter(const NodePtr& join, JoinFilterSource source, const NodePtr& scan,
                       Target target);
  // They run in the order in which they are added. Each sees what those before have left.
  void add_transfer(const Transfer& transfer);

  // The rest is not for strategies.
  // The next one sees only these joins. If it is checked, an illegal filter of its is an error.
  void begin_strategy(std::vector<NodePtr> joins, bool is_checked);
  size_t filters_made() const { return next_filter_; }
  void apply();

 private:
  struct ScanEdits {
    std::vector<Target> targets;  // Those that no pass has applied.
    std::optional<SurvivorsId> survivors;
  };

  Move move_of(const NodePtr& node);
  std::optional<double> moving_cost_below(const NodePtr& scan, const NodePtr& node);
  void find_joins(const NodePtr& node);
  JoinFilterId id_among(std::vector<JoinFilterSource>& sources, JoinFilterSource wanted);
  void begin_pass(const NodePtr& scan);
  NodePtr edited(const NodePtr& node);

  Plan& plan_;
  Estimator& estimator_;
  const Settings& settings_;
  std::optional<Moves> moves_;  // Once asked for.
  RoundReads round_reads_;
  std::vector<NodePtr> joins_;
  bool is_checked_ = false;
  std::unordered_map<NodePtr, std::vector<JoinFilterSource>> sources_;  // By join.
  std::unordered_map<NodePtr, ScanEdits> scans_;
  NodePtr last_passed_;                  // The scan of which the last pass is a copy,
  rewrite::Renaming last_pass_columns_;  // and what the copy calls its columns.
  JoinFilterId next_filter_ = 0;
  SurvivorsId next_survivors_ = 0;
};

}  // namespace crosswind
