// The interface of a cost model. One serves one statement.
//
// A join's cost depends only on its two sets of relations and its technique, and a plan's is the
// sum over its joins. That is what lets dynamic programming and branch and bound both find the
// optimum.
#pragma once

#include <span>

#include "core/strategy.h"
#include "optimizer/cost/alternative.h"
#include "optimizer/cost/join_sizes.h"

namespace crosswind {

class CostModel {
 public:
  virtual ~CostModel() = default;

  // Fills in the cost of each way to do the join: finite, and not negative. Of two that cost the
  // same, the searches take the earlier.
  virtual void price(const SizedJoin& join, std::span<LocalJoin> ways) const = 0;
  // For each row of the input.
  virtual double grouping(const Aggregate& /*aggregate*/, const RelationEstimate& /*input*/,
                          double /*groups*/) const {
    return 0;
  }

  // Whether its costs are nanoseconds of one thread. Only then are sorts and exchanges added to
  // them, and only then is it worth keeping a plan for its order or distribution.
  virtual bool is_time() const { return false; }
  virtual double sort(double /*rows*/, double /*width*/) const { return 0; }

  // No way to do the join costs less, and no plan for a set of several relations. The closer these
  // are, the less a search has to price. If either is too high, it misses the optimum.
  virtual double least_join(const JoinFlow& /*left*/, const JoinFlow& /*right*/,
                            const JoinFlow& /*output*/) const {
    return 0;
  }
  virtual double least_plan(const JoinFlow& /*output*/) const { return 0; }
};

using CostModelFactory = std::function<std::unique_ptr<CostModel>(const Settings&)>;

extern const StrategySetting<CostModelFactory> kCostModel;

// The one that the settings name. A plug-in's costs are checked, and its failures carry its name.
std::unique_ptr<CostModel> make_cost_model(const Settings& settings);

}  // namespace crosswind
