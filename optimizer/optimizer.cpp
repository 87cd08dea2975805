#include "optimizer/optimizer.h"

#include <algorithm>
#include <span>

#include "core/error.h"
#include "optimizer/cost/physical_cost.h"
#include "optimizer/distribute/distribute.h"
#include "optimizer/planner.h"
#include "optimizer/prune/prune.h"
#include "optimizer/rewrite/rewrites.h"
#include "optimizer/search.h"
#include "optimizer/sideways/join_filters.h"
#include "plan/explain.h"
#include "plan/pushdown_setting.h"
#include "plan/verify.h"

namespace crosswind {
namespace {

#ifdef NDEBUG
constexpr bool kVerify = false;
#else
constexpr bool kVerify = true;
#endif

struct Rewrite {
  std::string_view name;
  void (*apply)(rewrite::Context&);
  bool required = false;  // Without it the plan could not run, so it cannot be switched off.
  bool derives = false;   // It only adds predicates to push down, which `pushdown` may forbid.
};

constexpr Rewrite kDropNullChecks{"drop_null_checks", rewrite::drop_null_checks};
constexpr Rewrite kInlineSharedPlans{"inline_shared_plans", rewrite::inline_shared_plans};
constexpr Rewrite kMergeEqualColumns{"merge_equal_columns", rewrite::merge_equal_columns};
constexpr Rewrite kOuterToInner{"outer_to_inner", rewrite::outer_to_inner};
constexpr Rewrite kPruneColumns{"prune_columns", rewrite::prune_columns};
constexpr Rewrite kPushDownPredicates{"push_down_predicates", rewrite::push_down_predicates};

constexpr Rewrite kLogicalRewrites[] = {
    // Only the keys that the query wrote compare as SQL does. Those that rewrites add must tell all
    // values apart.
    {"key_intervals_by_length", rewrite::key_intervals_by_length, true},

    // Then the plan is rid of what is only the way that the query was written. An unread column
    // that can fail, or an alias, would otherwise stand in the way of everything below.
    kInlineSharedPlans,
    {"remove_needless_sorts", rewrite::remove_needless_sorts},
    kPruneColumns,
    kMergeEqualColumns,
    // While each subquery still lies right below the expression that was written around it.
    {"guard_subqueries", rewrite::guard_subqueries},
    // All later rewrites recognise only the normal form of expressions.
    {"simplify_expressions", rewrite::simplify_expressions},

    // Simpler kinds of join let more predicates pass. Those must be in place before unnesting,
    // so that a domain is taken from a filtered input.
    {"mark_to_semi", rewrite::mark_to_semi},
    kOuterToInner,
    kPushDownPredicates,
    // Any earlier, and predicates would be pushed into scalar subqueries, which then need a domain.
    {"single_to_left", rewrite::single_to_left},
    {"unnest_subqueries", rewrite::unnest_subqueries, true},

    // Unnesting leaves outer joins, and comparisons that let NULL equal NULL. Only as `=` do those
    // reject an outer join's padding.
    kDropNullChecks,
    kOuterToInner,
    // The next two look for predicates at the joins, and leave what they derive there.
    kPushDownPredicates,
    {.name = "split_disjunctions", .apply = rewrite::split_disjunctions, .derives = true},
    {.name = "transfer_predicates", .apply = rewrite::transfer_predicates, .derives = true},
    kPushDownPredicates,
    // It needs all of a reader's predicates to have reached its SharedScan.
    {"filter_shared_plans", rewrite::filter_shared_plans},
    // It weighs the copies against the sub-plan as that has left it.
    {"copy_shared_plans", rewrite::copy_shared_plans},

    // From here on estimates can be trusted, since every predicate is at its scan.
    {"push_down_semi_joins", rewrite::push_down_semi_joins},
    // Only inner joins are followed along foreign keys.
    {"semi_to_inner", rewrite::semi_to_inner},
    {"remove_needless_joins", rewrite::remove_needless_joins},
    // A lookup can wait only for a top-k, and needs the group keys as they were written.
    {"limit_to_top_k", rewrite::limit_to_top_k},
    {"postpone_lookups", rewrite::postpone_lookups},
    {"group_before_join", rewrite::group_before_join},
    // The two groupings that it makes are subject to the two rewrites after it.
    {"expand_distinct_aggregates", rewrite::expand_distinct_aggregates, true},
    {"remove_needless_groupings", rewrite::remove_needless_groupings},
    {"reduce_group_keys", rewrite::reduce_group_keys},

    // Lastly what all of the above left behind is cleared from between the joins.
    kDropNullChecks,
    kPruneColumns,
    kInlineSharedPlans,
    kMergeEqualColumns,
    kPushDownPredicates,
    {"pull_up_maps", rewrite::pull_up_maps},
};

// These need to know which inputs are built. A Fetch would hide a grouping from the first.
constexpr Rewrite kPhysicalRewrites[] = {
    {"restrict_groupings", rewrite::restrict_groupings},
    kPruneColumns,
    {"fetch_late", rewrite::fetch_late},
};

std::vector<std::string> optional_rewrites() {
  std::vector<std::string> names;
  for (const auto list : {std::span<const Rewrite>(kLogicalRewrites), {kPhysicalRewrites}}) {
    for (const Rewrite& rewrite : list) {
      if (!rewrite.required && std::ranges::count(names, rewrite.name) == 0) {
        names.emplace_back(rewrite.name);
      }
    }
  }
  return names;
}

const Setting kDisabledRewrites = Setting::names_of(
    "disabled_rewrites", optional_rewrites(), "Rewrites to skip, to measure what each is worth.");

class Optimizer {
 public:
  Optimizer(Plan& plan, QueryContext& query, OptimizerProfile& profile)
      : plan_(plan), query_(query), profile_(profile), context_(plan) {}

  void rewrite() {
    verify("the binder");
    run(kLogicalRewrites);
  }

  void make_physical() {
    run("answer_from_metadata", [&] { answer_from_metadata(plan_, query_); });
    run("prune_partitions", [&] { prune_partitions(plan_, query_); });
    stage_ = PlanStage::Physical;
    run("plan_joins", [&] { plan_joins(plan_, context_.estimator, *model_, query_, profile_); });
    run(kPhysicalRewrites);
    run("place_join_filters",
        [&] { place_join_filters(plan_, context_.estimator, query_.settings()); });
    run("settle_partitions", [&] { settle_partitions(plan_, query_); });
    if (plan_.workers > 0) {
      run("distribute", [&] { distribute(plan_, context_.estimator, query_.settings()); });
    }
  }

 private:
  void run(std::span<const Rewrite> rewrites) {
    const bool may_derive = pushdown_policy(query_.settings()) != PushdownPolicy::Off;
    for (const Rewrite& rewrite : rewrites) {
      if (!query_.settings().lists(kDisabledRewrites, rewrite.name) &&
          (may_derive || !rewrite.derives)) {
        run(rewrite.name, [&] { rewrite.apply(context_); });
      }
    }
  }

  void run(std::string_view name, const std::function<void()>& pass) {
    query_.check_cancelled();
    const NodePtr root = plan_.root;
    const std::vector<NodePtr> shared = plan_.shared;
    const Stopwatch stopwatch;
    pass();
    const bool changed = root != plan_.root || shared != plan_.shared;
    profile_.passes.push_back({std::string(name), stopwatch.milliseconds(), changed});
    verify(name);
    if (changed && query_.settings().lists(kTrace, "rewrites")) {
      profile_.passes.back().plan = plan_to_text(plan_);
    }
  }

  void verify(std::string_view author) const {
    if constexpr (kVerify) {
      try {
        verify_plan(plan_, stage_);
      } catch (const InternalError& error) {
        throw InternalError(fmt::format("{} left a faulty plan: {}", author, error.what()));
      }
    }
  }

  Plan& plan_;
  QueryContext& query_;
  OptimizerProfile& profile_;
  rewrite::Context context_;
  const std::unique_ptr<CostModel> model_ = make_cost_model(query_.settings());
  PlanStage stage_ = PlanStage::Logical;
};

}  // namespace

const Setting kTrace = Setting::names_of(
    "trace", {"rewrites", "searches"},
    "What the profile keeps of planning. rewrites: the plan after each pass that changed it. "
    "searches: each join that was chosen, with the alternatives that lost and their costs.");

Plan optimize(Plan plan, QueryContext& context, OptimizerProfile& profile) {
  Optimizer optimizer(plan, context, profile);
  optimizer.rewrite();
  optimizer.make_physical();
  return plan;
}

Plan rewrite_plan(Plan plan, QueryContext& context, OptimizerProfile& profile) {
  Optimizer(plan, context, profile).rewrite();
  return plan;
}

std::vector<const Setting*> optimizer_settings() {
  std::vector<const Setting*> settings;
  for (const auto& part : {search_settings(),
                           physical_cost_settings(),
                           {&kPushdown, &kSip, &kSipCosting, &kDisabledRewrites, &kRedistribution,
                            &kHeavyKeys, &kTrace}}) {
    settings.insert(settings.end(), part.begin(), part.end());
  }
  return settings;
}

}  // namespace crosswind
