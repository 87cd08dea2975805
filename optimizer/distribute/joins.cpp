#include "optimizer/distribute/joins.h"

#include <algorithm>
#include <numeric>

#include "optimizer/distribute/heavy_keys.h"
#include "optimizer/rewrite/editing.h"
#include "optimizer/rewrite/expressions.h"
#include "optimizer/sideways/legality.h"
#include "plan/workers.h"

namespace crosswind {
namespace {

enum class Way : uint8_t { Hash, CopyBuild, CopyProbe, Gather };

struct Input {
  bool is(Spread spread) const { return placed.spread() == spread; }
  ExprList keys_at(const std::vector<size_t>& positions) const {
    ExprList chosen;
    std::ranges::transform(positions, std::back_inserter(chosen),
                           [&](size_t at) { return keys[at]; });
    return chosen;
  }

  NodePtr original;
  Placed placed;
  ExprList keys;
  Traffic traffic;
  // The share that the join's filters leave. Only hashing counts on it, since any other way would
  // fare too badly if it were wrong.
  double passing = 1;
  bool may_be_copied = false;
};

// Hashing both inputs on some of the keys.
struct HashPlan {
  std::vector<size_t> positions;
  uint32_t shards = 1;
  double cost = kInfiniteCost;
};

struct Split {
  HeavyKeys keys;
  const Input* partners = nullptr;
};

// No run of the sub-plan gives more rows, whatever the estimates say.
double most_rows(const NodePtr& node, PlanAnalysis& analysis) {
  if (const auto* scan = node->as<Scan>()) {
    return static_cast<double>(scan->table->version->rows());
  }
  if (const auto* join = node->as<PhysicalJoin>()) {
    const bool adds_no_rows = !passes_on_right(join->kind) ||
                              (join->kind != JoinKind::Full &&
                               analysis.matches_at_most_one(node->inputs[1], predicates_of(*join)));
    return adds_no_rows ? most_rows(node->inputs[0], analysis) : kMostRows;
  }
  return node->as<Filter>() || node->as<Map>() || node->as<Aggregate>()
             ? std::max(most_rows(node->inputs[0], analysis), 1.0)
             : kMostRows;
}

class JoinPlacement {
 public:
  JoinPlacement(const Node& node, Placed left, Placed right, const ColumnSet& read,
                const JoinContext& context)
      : node_(node),
        join_(*node.as<PhysicalJoin>()),
        context_(context),
        left_{.original = node.inputs[0],
              .placed = std::move(left),
              .may_be_copied = may_be_copied(join_.kind, Side::Left)},
        right_{.original = node.inputs[1],
               .placed = std::move(right),
               .may_be_copied = may_be_copied(join_.kind, Side::Right)},
        build_(join_.build == Side::Left ? left_ : right_),
        probe_(join_.build == Side::Left ? right_ : left_),
        is_filtered_(context.expects_filters
                         ? !join_.keys.empty() &&
                               drops_unmatched_rows(join_.kind, other(join_.build))
                         : !join_.join_filters.empty()) {
    for (const JoinKey& key : join_.keys) {
      left_.keys.push_back(key.left);
      right_.keys.push_back(key.right);
    }
    left_.traffic = traffic_of(left_.original, read);
    right_.traffic = traffic_of(right_.original, read);
    if (is_filtered_ && node.estimate.rows < probe_.traffic.rows) {
      probe_.passing = node.estimate.rows / probe_.traffic.rows;
    }
  }

  Placed place() && {
    if (left_.is(Spread::Copied) && right_.is(Spread::Copied)) {
      return joined(Spread::Copied, {});
    }
    const HashPlan hash = best_hash();
    const Way way = choose(hash);
    const bool is_open = is_left_to_execution(way, hash);
    const Split split = is_open || way == Way::Hash ? split_of(hash, way == Way::Hash) : Split();
    // Execution can choose only to send the build side to all.
    if (is_open && split.partners == &build_) {
      return left_to_execution(hash, split, way == Way::CopyBuild);
    }
    switch (way) {
      case Way::Hash:
        return hashed(hash, split);
      case Way::CopyBuild:
        return with_copies_of(build_, probe_);
      case Way::CopyProbe:
        return with_copies_of(probe_, build_);
      default:
        return gathered();
    }
  }

 private:
  bool wishes(Movement::Kind kind) const { return join_.movement.kind == kind; }

  // What the search chose spares a later join at most one exchange of these rows. It may have
  // counted on filters that did not come about, and nothing beats not moving.
  Way choose(const HashPlan& hash) const {
    const std::array costs{hash.cost, cost_to_copy(build_), cost_to_copy(probe_), cost_to_gather()};
    const auto cost_of = [&](Way way) { return costs[static_cast<size_t>(way)]; };
    const auto cheapest = static_cast<Way>(std::ranges::min_element(costs) - costs.begin());
    const Way wished = wishes(Movement::Kind::Hash)             ? Way::Hash
                       : wishes(Movement::Kind::BroadcastBuild) ? Way::CopyBuild
                                                                : cheapest;
    const double spared =
        context_.costs.hash({node_.estimate.rows, left_.traffic.width + right_.traffic.width});
    return cost_of(cheapest) > 0 && cost_of(wished) <= cost_of(cheapest) + spared ? wished
                                                                                  : cheapest;
  }

  double cost_to_copy(const Input& input) const {
    const Input& other = &input == &left_ ? right_ : left_;
    return !input.may_be_copied || !other.is(Spread::Divided) ? kInfiniteCost
           : input.is(Spread::Copied)                         ? 0
                                      : context_.costs.broadcast(input.traffic);
  }

  double cost_to_gather() const {
    double cost = 0;
    for (const Input* input : {&left_, &right_}) {
      cost += input->is(Spread::Divided) ? context_.costs.gather(input->traffic) : 0;
    }
    return cost > 0 ? cost + context_.costs.idle_for(node_.estimate.rows) : 0;
  }

  double cost_to_hash(const Input& input, const HashPlan& plan) const {
    return input.is(Spread::Copied) ||
                   is_hashed_on(input.placed.hashing, input.keys_at(plan.positions), plan.shards)
               ? 0
               : context_.costs.hash({input.traffic.rows * input.passing, input.traffic.width});
  }

  bool is_hashable(size_t key) const {
    return key < join_.keys.size() && hash_alike(left_.keys[key]->type, right_.keys[key]->type);
  }

  // None unless the input lies hashed on keys of the join.
  std::vector<size_t> positions_of(const Input& input) const {
    std::vector<size_t> positions;
    for (const ExprList& equal : input.placed.hashing.keys) {
      const auto key = std::ranges::find_first_of(input.keys, equal, same) - input.keys.begin();
      if (!is_hashable(key)) {
        return {};
      }
      positions.push_back(key);
    }
    return positions;
  }

  HashPlan best_hash() const {
    std::vector<size_t> fresh(join_.keys.size());
    std::iota(fresh.begin(), fresh.end(), 0);
    std::erase_if(fresh, [&](size_t key) { return !is_hashable(key); });
    const bool has_key = wishes(Movement::Kind::Hash) && is_hashable(join_.movement.key);
    if (has_key) {
      fresh = {join_.movement.key};
    }
    HashPlan best;
    for (HashPlan plan :
         {HashPlan{fresh}, HashPlan{positions_of(probe_), probe_.placed.hashing.shards},
          HashPlan{positions_of(build_), build_.placed.hashing.shards}}) {
      plan.cost = cost_to_hash(left_, plan) + cost_to_hash(right_, plan);
      const bool serves =
          has_key ? std::ranges::count(plan.positions, fresh[0]) > 0 : !plan.positions.empty();
      best = serves && plan.cost < best.cost ? plan : best;
    }
    return best;
  }

  // Only if hashing would move the probe side is a broadcast ever the better. A choice leaves it
  // uncertain where the rows are, so a join that is counted on has one only if its build side could
  // prove too large to broadcast.
  bool is_left_to_execution(Way way, const HashPlan& hash) const {
    const bool has_choice =
        context_.decides_when_running && (way == Way::Hash || way == Way::CopyBuild) &&
        hash.cost < kInfiniteCost && build_.may_be_copied && !build_.is(Spread::Copied) &&
        probe_.is(Spread::Divided) && cost_to_hash(probe_, hash) > 0;
    return has_choice && !wishes(Movement::Kind::Hash) &&
           (wishes(Movement::Kind::Open) || most_rows(build_.original, context_.analysis) >
                                                static_cast<double>(most_to_broadcast(hash)));
  }

  // The build rows up to which a broadcast is the cheaper. Under a join filter, the probe rows that
  // would move grow with them. If a later join counts on their staying, they would move twice.
  uint64_t most_to_broadcast(const HashPlan& hash) const {
    const NetworkCost& costs = context_.costs;
    const bool build_stays = cost_to_hash(build_, hash) == 0;
    const double probe_moves = wishes(Movement::Kind::BroadcastBuild) ? 2 : 1;
    const auto broadcast_wins = [&](double rows) {
      const Traffic built{rows, build_.traffic.width};
      const double passing =
          is_filtered_ ? std::min(probe_.passing * rows / std::max(build_.traffic.rows, 1.0), 1.0)
                       : 1;
      return costs.broadcast(built) <=
             (build_stays ? 0 : costs.hash(built)) +
                 probe_moves * costs.hash({probe_.traffic.rows * passing, probe_.traffic.width});
    };
    uint64_t most = 0;
    for (uint64_t step = uint64_t{1} << 30; step > 0; step /= 2) {
      most += broadcast_wins(static_cast<double>(most + step)) ? step : 0;
    }
    return most;
  }

  Placed left_to_execution(const HashPlan& hash, const Split& split, bool expects_broadcast) {
    const Hashing if_broadcast = probe_.placed.hashing;
    Placed placed = hashed(hash, split, most_to_broadcast(hash));
    placed.hashing = expects_broadcast ? with_equal_keys(if_broadcast) : placed.hashing;
    placed.hashing.certain = false;
    return placed;
  }

  // None unless the input has to move, and is spread out before that.
  HeavyKeys heavy_keys_of(const Input& input, const HashPlan& plan) const {
    const bool drops_nulls =
        is_filtered_ && &input == &probe_ &&
        std::ranges::count(join_.keys, NullMatch::Always, &JoinKey::nulls) == 0;
    return context_.splits_heavy_keys && input.is(Spread::Divided) && cost_to_hash(input, plan) > 0
               ? HeavyKeys(input.keys_at(plan.positions), input.original,
                           input.passing / context_.workers, !drops_nulls, context_.estimator,
                           context_.analysis)
               : HeavyKeys();
  }

  // A semi or anti join needs each key of its right input only once, so each worker can merge the
  // rows of a heavy one. They could not stay, since the left rows must not be copied.
  void merge_heavy_right_rows(const HashPlan& plan) {
    if ((join_.kind != JoinKind::Semi && join_.kind != JoinKind::Anti) || !join_.residual.empty() ||
        !std::ranges::all_of(right_.keys, rewrite::is_column) ||
        heavy_keys_of(right_, plan).empty()) {
      return;
    }
    Aggregate distinct{.partial = true};
    for (const ExprPtr& key : right_.keys) {
      rewrite::add_key(distinct, rewrite::as_column(key));
    }
    const Estimate estimate = right_.placed.node->estimate;
    right_.placed = stack(std::move(distinct), std::move(right_.placed), estimate);
  }

  // The heavy rows of the input that has more stay where they are, and their partners go to all
  // workers.
  Split split_of(const HashPlan& plan, bool build_is_large) const {
    const auto may_spread = [](const Input& input) {
      return input.may_be_copied && !input.is(Spread::Copied);
    };
    const HeavyKeys of_probe = may_spread(build_) ? heavy_keys_of(probe_, plan) : HeavyKeys();
    if (build_is_large && may_spread(probe_) && cost_to_hash(probe_, plan) > 0) {
      if (HeavyKeys of_build = heavy_keys_of(build_, plan);
          of_build.share() * build_.traffic.rows > of_probe.share() * probe_.traffic.rows) {
        return {std::move(of_build), &probe_};
      }
    }
    return {of_probe, &build_};
  }

  Placed hashed(const HashPlan& plan, const Split& split,
                std::optional<uint64_t> broadcast_up_to = {}) {
    if (split.keys.empty()) {
      merge_heavy_right_rows(plan);
    }
    for (Input* input : {&left_, &right_}) {
      const ExprList keys = input->keys_at(plan.positions);
      input->placed =
          hashed_on(std::move(input->placed), keys, plan.shards,
                    {input == split.partners, split.keys.test_of(keys), broadcast_up_to});
    }
    return joined(Spread::Divided, join_.kind == JoinKind::Full ? Hashing() : left_.placed.hashing);
  }

  Placed with_copies_of(Input& copied, const Input& other) {
    copied.placed = on_all_workers(std::move(copied.placed));
    return joined(Spread::Divided, other.placed.hashing);
  }

  Placed gathered() {
    for (Input* input : {&left_, &right_}) {
      input->placed.ordered = false;
      input->placed = on_first_worker(std::move(input->placed));
    }
    return joined(Spread::Single, {});
  }

  Hashing with_equal_keys(Hashing hashing) const {
    for (size_t key = 0; join_.kind == JoinKind::Inner && key < join_.keys.size(); ++key) {
      hashing.add_equal(left_.keys[key], right_.keys[key]);
    }
    return hashing;
  }

  Placed joined(Spread spread, Hashing hashing) const {
    return {make_node(join_, {left_.placed.node, right_.placed.node}, node_.estimate, spread),
            with_equal_keys(std::move(hashing))};
  }

  const Node& node_;
  const PhysicalJoin& join_;
  const JoinContext& context_;
  Input left_;
  Input right_;
  Input& build_;
  Input& probe_;
  bool is_filtered_;  // The probe side is, by this join.
};

}  // namespace

Placed place_join(const Node& join, Placed left, Placed right, const ColumnSet& read,
                  const JoinContext& context) {
  return JoinPlacement(join, std::move(left), std::move(right), read, context).place();
}

}  // namespace crosswind
