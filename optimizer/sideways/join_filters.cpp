#include "optimizer/sideways/join_filters.h"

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

void place_join_filters(Plan& plan, Estimator& estimator, const Settings& settings) {
  if (const Strategy<SipStrategy>& place = kSip.chosen(settings); place.implementation) {
    Placement placement(plan, estimator, settings);
    place(placement);
    placement.apply();
  }
}

}  // namespace crosswind
