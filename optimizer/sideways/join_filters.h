// Sideways information passing: the keys on one side of a join filter the scans on the other.
#pragma once

#include <span>

#include "core/strategy.h"
#include "optimizer/estimate/estimator.h"

namespace crosswind {

class Placement;
using SipStrategy = std::function<void(Placement&)>;

extern const StrategySetting<SipStrategy> kSip;
extern const Setting kSipCosting;

// A filter that is expected to pass more than this does not repay its checks. Distinct counts are
// off by a few percent, so this also catches every unfiltered build of a referenced key.
inline constexpr double kMostPassing = 0.85;

// A join whose filters are up to a strategy of its own, which sees no other join.
struct OwnFilters {
  NodePtr join;
  const Strategy<SipStrategy>* strategy = nullptr;
  std::function<void()> if_none;  // Called if that places no filter.
};

// Adds join filters and transfer passes, as `sip` says, to a physical plan that has none yet. A
// scan's filters come most selective first. Estimates are kept. The estimator must be this plan's.
void place_join_filters(Plan& plan, Estimator& estimator, const Settings& settings,
                        std::span<const OwnFilters> own = {});

}  // namespace crosswind
