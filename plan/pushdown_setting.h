// The setting `pushdown`: policies on which work goes below joins. The planner finds what is legal
// and estimates it; a policy only says yes or no.
#pragma once

#include <functional>

#include "core/strategy.h"
#include "expression/expression.h"

namespace crosswind {

struct PushdownPolicy {
  // The same answer every time, which spares the planner the estimates, or a judge's.
  template <class Facts>
  struct Decision {
    bool is_never() const { return !judge && !always; }
    bool is_always() const { return !judge && always; }

    bool always = false;
    std::function<bool(const Facts&)> judge;
  };

  // The best site for a partial grouping. Costs are those of the joins and the groupings.
  struct Grouping {
    double rows = 0;
    double groups = 0;
    double cost_without = 0;
    double cost_with = 0;
  };
  // Those of one tree of joins that call functions. Costs include the joins.
  struct CostlyPredicates {
    const ExprList& predicates;
    double cost_in_scans = 0;
    double cost_after_joins = 0;
  };
  // A predicate of a scan that a join or filter above implies.
  struct DerivedPredicate {
    const ExprPtr& predicate;
    double share_kept = 1;
  };

  Decision<Grouping> groups_early;
  Decision<CostlyPredicates> tests_in_scans;
  Decision<DerivedPredicate> derives;
  // Executors pause what turns out not to pay, so the planner may also hope.
  bool pauses = false;
};

extern const StrategySetting<PushdownPolicy> kPushdown;

inline const PushdownPolicy& pushdown_policy(const Settings& settings) {
  return kPushdown.chosen(settings).implementation;
}

// Whether the chosen policy says yes.
template <class Facts>
bool pushes(PushdownPolicy::Decision<Facts> PushdownPolicy::* what, const Facts& facts,
            const Settings& settings) {
  const Strategy<PushdownPolicy>& policy = kPushdown.chosen(settings);
  const auto& decision = policy.implementation.*what;
  return decision.judge ? policy.answering_for([&] { return decision.judge(facts); })
                        : decision.always;
}

}  // namespace crosswind
