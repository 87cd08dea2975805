#include "optimizer/cost/cost_model.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "optimizer/cost/physical_cost.h"

namespace crosswind {
namespace {

// C_out of Cluet and Moerkotte (1995): the rows of all intermediate results.
class OutputRows : public CostModel {
 public:
  void price(const SizedJoin& join, std::span<LocalJoin> ways) const override {
    for (LocalJoin& way : ways) {
      way.cost = join.output.rows;
    }
  }
  double grouping(const Aggregate& /*aggregate*/, const RelationEstimate& input,
                  double groups) const override {
    return groups / input.rows;
  }
  double least_join(const JoinFlow& /*left*/, const JoinFlow& /*right*/,
                    const JoinFlow& output) const override {
    return output.rows;
  }
  double least_plan(const JoinFlow& output) const override { return output.rows; }
};

class CheckedPlugin : public CostModel {
 public:
  CheckedPlugin(const Strategy<CostModelFactory>& plugin, const Settings& settings)
      : plugin_(plugin), model_(plugin(settings)) {
    if (!model_) {
      throw Error(ErrorKind::Plugin, "{} made no cost model", plugin.culprit);
    }
  }

  void price(const SizedJoin& join, std::span<LocalJoin> ways) const override {
    plugin_.answering_for([&] { model_->price(join, ways); });
    for (LocalJoin& way : ways) {
      way.cost = checked([&] { return way.cost; });
    }
  }
  double grouping(const Aggregate& aggregate, const RelationEstimate& input,
                  double groups) const override {
    return checked([&] { return model_->grouping(aggregate, input, groups); });
  }
  bool is_time() const override {
    return plugin_.answering_for([&] { return model_->is_time(); });
  }
  double sort(double rows, double width) const override {
    return checked([&] { return model_->sort(rows, width); });
  }
  double least_join(const JoinFlow& left, const JoinFlow& right,
                    const JoinFlow& output) const override {
    return checked([&] { return model_->least_join(left, right, output); });
  }
  double least_plan(const JoinFlow& output) const override {
    return checked([&] { return model_->least_plan(output); });
  }

 private:
  double checked(const std::function<double()>& ask) const {
    const double cost = plugin_.answering_for(ask);
    if (!std::isfinite(cost) || cost < 0) {
      throw Error(ErrorKind::Plugin, "{} gave a cost of {}; it must be finite and not negative",
                  plugin_.culprit, cost);
    }
    return std::min(cost, kMostCost);
  }

  // A model may rule a join out by the largest double. Sums of costs must stay finite all the same,
  // since a search takes an infinite one to mean that there is no plan.
  static constexpr double kMostCost = 1e200;

  const Strategy<CostModelFactory>& plugin_;
  std::unique_ptr<CostModel> model_;
};

}  // namespace

const StrategySetting<CostModelFactory> kCostModel = StrategySetting<CostModelFactory>::one_of(
    "cost_model", "What a planner minimizes.",
    {{"physical", "the time that this engine's operators take", make_physical_cost},
     {"cout", "the rows of all intermediate results",
      [](const Settings&) { return std::make_unique<OutputRows>(); }}});

std::unique_ptr<CostModel> make_cost_model(const Settings& settings) {
  const Strategy<CostModelFactory>& chosen = kCostModel.chosen(settings);
  return chosen.is_plugin() ? std::make_unique<CheckedPlugin>(chosen, settings) : chosen(settings);
}

}  // namespace crosswind
