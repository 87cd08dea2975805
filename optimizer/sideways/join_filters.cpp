#include "optimizer/sideways/join_filters.h"

#include <algorithm>

#include "optimizer/sideways/strategies.h"

namespace crosswind {

const StrategySetting<SipStrategy> kSip = StrategySetting<SipStrategy>::one_of(
    "sip", "Sideways information passing.",
    {{"auto", "the filters of lookahead and the transfers that are estimated to pay", sip::by_cost},
     {"off", "none", nullptr},
     {"minmax", "each build side's bounds filter the scans below its probe side", sip::minmax},
     {"bloom", "so do its keys, in a fixed order", sip::bloom},
     {"lookahead", "a scan also reorders and pauses those filters as it runs", sip::lookahead},
     {"transfer", "passes over a spanning tree reduce all tables before any join", sip::transfer}});

const Setting kSipCosting = Setting::choice(
    "sip_costing", {"during", "after"},
    "Whether the search for a join order already counts on join filters, whatever sip is, or they "
    "are only added to the order that is best without them.");

void place_join_filters(Plan& plan, Estimator& estimator, const Settings& settings,
                        std::span<const OwnFilters> own) {
  const Strategy<SipStrategy>& chosen = kSip.chosen(settings);
  if (!chosen.implementation && own.empty()) {
    return;
  }
  Placement placement(plan, estimator, settings);
  const auto place = [&](const Strategy<SipStrategy>& strategy, std::vector<NodePtr> joins) {
    const size_t before = placement.filters_made();
    placement.begin_strategy(std::move(joins), strategy.is_plugin());
    if (strategy.implementation) {
      strategy(placement);
    }
    return placement.filters_made() > before;
  };
  std::vector<NodePtr> others = placement.joins();
  std::erase_if(others, [&](const NodePtr& join) {
    return std::ranges::count(own, join, &OwnFilters::join) > 0;
  });
  place(chosen, std::move(others));
  for (const auto& [join, strategy, if_none] : own) {
    if (!place(*strategy, {join})) {
      if_none();
    }
  }
  placement.apply();
}

}  // namespace crosswind
