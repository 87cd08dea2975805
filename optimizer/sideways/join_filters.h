// Sideways information passing: the keys of a join's build side filter the scans below its probe.
#pragma once

#include "core/settings.h"
#include "optimizer/estimate/estimator.h"

namespace crosswind {

extern const Setting kSip;

// A filter that is expected to pass more than this does not repay its checks. Distinct counts are
// off by a few percent, so this also catches every unfiltered build of a referenced key.
inline constexpr double kMostPassing = 0.85;

// Fills in HashJoin::join_filters and Scan::join_filters, as `sip` says, on a physical plan that
// has none yet. A scan's filters come most selective first. Estimates are kept. The estimator must
// be this plan's.
void place_join_filters(Plan& plan, Estimator& estimator, const Settings& settings);

}  // namespace crosswind
