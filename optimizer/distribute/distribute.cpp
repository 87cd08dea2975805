// Works from the scans up. Each operator needs some of its rows together, and gets an exchange only
// if its input does not have them so:
//
//   grouping   by its keys; a partial grouping on each worker goes first
//   window     by its partition
//   top-k      each worker's own best rows, merged on the first
//   sort       merged likewise if it is small, and else by ranges
//   limit      each worker's own first rows, on the first
//   recursion  all of it on the first, since workers would have to agree on each round
//
// Copies stay copies only through operators that are sure to give the same rows on every worker.
#include "optimizer/distribute/distribute.h"

#include <cmath>
#include <set>

#include "optimizer/distribute/heavy_keys.h"
#include "optimizer/distribute/joins.h"
#include "optimizer/rewrite/editing.h"
#include "optimizer/sideways/join_filters.h"
#include "plan/partial_aggregates.h"

namespace crosswind {
namespace {

constexpr double kMostRowsToMerge = 10'000;
constexpr double kMostGroupsToGather = 1000;
constexpr double kMostGroupsPerRow = 0.6;

ExprList columns_as_keys(const std::vector<ColumnRef>& columns) {
  ExprList keys;
  std::ranges::transform(columns, std::back_inserter(keys), make_column);
  return keys;
}

Placed without_copies(Placed input) {
  return input.spread() == Spread::Copied ? on_first_worker(std::move(input)) : input;
}

// Rows that agree on the columns, on one worker and nowhere else.
Placed together_by(Placed input, const std::vector<ColumnRef>& columns) {
  input.ordered = false;
  if (input.keeps_together(ColumnSet(columns))) {
    return without_copies(std::move(input));
  }
  return columns.empty() ? on_first_worker(std::move(input))
                         : hashed_on(std::move(input), columns_as_keys(columns));
}

class Distributor {
 public:
  Distributor(Plan& plan, Estimator& estimator, const Settings& settings)
      : plan_(plan),
        costs_(plan.workers, settings),
        analysis_(plan),
        adapts_(settings.text(kRedistribution) == "run"),
        context_{costs_,       analysis_, estimator,
                 plan.workers, adapts_,   settings.text(kHeavyKeys) == "split"},
        shared_(plan.shared.size()) {
    find_shared_in_recursions(*plan_.root, false);
    for (const NodePtr& shared : plan_.shared) {
      find_shared_in_recursions(*shared, false);
    }
  }

  // Joins then go by estimates for all that is only known later.
  void look_ahead(bool expects_filters) {
    context_.decides_when_running = false;
    context_.splits_heavy_keys = false;
    context_.expects_filters = expects_filters;
  }

  Placed place_whole(const NodePtr& node) { return place(node, analysis_.outputs(node)); }

  Moves moves() && {
    moves_.emplace();
    place_root();
    return *std::move(moves_);
  }

  void run() {
    plan_.root = place_root().node;
    std::vector<NodePtr> placed;
    for (size_t index = 0; index < shared_.size(); ++index) {
      placed.push_back(shared(index).node);
    }
    plan_.shared = std::move(placed);
    for (TransferPass& pass : plan_.transfer) {
      const Scan& scan = *pass.scan->as<Scan>();
      const Spread spread = scan.table->definition.segmentation.replicated ? Spread::Copied
                            : scan.survivors && on_first_.contains(*scan.survivors)
                                ? Spread::Single
                                : Spread::Divided;
      pass.scan = make_node(scan, {}, pass.scan->estimate, spread);
    }
  }

 private:
  Placed place_root() {
    ColumnSet result;
    for (const ResultColumn& column : plan_.result) {
      result.insert(column.column.id);
    }
    return without_copies(place(plan_.root, result));
  }

  void find_shared_in_recursions(const Node& node, bool within) {
    within = within || node.as<RecursiveUnion>();
    if (const auto* scan = node.as<SharedScan>();
        scan != nullptr && within && in_recursions_.insert(scan->index).second) {
      find_shared_in_recursions(*plan_.shared[scan->index], true);
    }
    for (const NodePtr& input : node.inputs) {
      find_shared_in_recursions(*input, within);
    }
  }

  const Placed& shared(size_t index) {
    if (!shared_[index]) {
      const NodePtr root = plan_.shared[index];
      shared_[index] =
          in_recursions_.contains(index) ? Placed{all_on_first(root)} : place_whole(root);
    }
    return *shared_[index];
  }

  NodePtr all_on_first(const NodePtr& node) {
    if (const auto* scan = node->as<Scan>(); scan != nullptr && scan->survivors) {
      on_first_.insert(*scan->survivors);
    }
    std::vector<NodePtr> inputs;
    for (const NodePtr& input : node->inputs) {
      inputs.push_back(all_on_first(input));
    }
    return make_node(node->op, std::move(inputs), node->estimate, Spread::Single);
  }

  Placed place(const NodePtr& node, const ColumnSet& read_above) {
    if (node->as<RecursiveUnion>()) {
      return {all_on_first(node)};
    }
    const ColumnSet read = read_above | columns_read(node->op);
    std::vector<Placed> inputs;
    for (const NodePtr& input : node->inputs) {
      inputs.push_back(place(input, read));
    }
    Placed placed = place_over(node, inputs, read);
    for (size_t i = 0; moves_ && i < inputs.size(); ++i) {
      (*moves_)[node->inputs[i]] = move_between(
          inputs[i].node, inputs.size() == 1 ? placed.node : placed.node->inputs[i], read);
    }
    return placed;
  }

  Placed place_over(const NodePtr& node, std::vector<Placed> inputs, const ColumnSet& read) {
    if (node->as<PhysicalJoin>()) {
      return place_join(*node, std::move(inputs[0]), std::move(inputs[1]), read, context_);
    }
    if (node->as<UnionAll>()) {
      return place_union(*node, std::move(inputs));
    }
    if (node->as<Aggregate>()) {
      return place_grouping(*node, std::move(inputs[0]));
    }
    return std::visit(
        [&](const auto& op) {
          return inputs.empty() ? place_leaf(node) : over(op, std::move(inputs[0]), node->estimate);
        },
        node->op);
  }

  // The input itself may have been made anew with another spread, but over the same nodes.
  Move move_between(const NodePtr& input, NodePtr above, const ColumnSet& read) const {
    Move move{.to_all = above->spread == Spread::Copied};
    for (; above->inputs != input->inputs; above = above->inputs[0]) {
      const auto* exchange = above->as<Exchange>();
      if (exchange != nullptr && exchange->kind != Exchange::Kind::Split) {
        const Traffic traffic = traffic_of(above, read);
        move.cost += move.to_all ? costs_.broadcast(traffic) - costs_.broadcast({})
                                 : costs_.hash(traffic) - costs_.hash({});
      }
    }
    return move;
  }

  Placed place_leaf(const NodePtr& node) {
    const auto* scan = node->as<SharedScan>();
    if (scan == nullptr) {
      return node->as<Scan>() ? place_scan(node, plan_) : Placed{node};
    }
    const Placed& source = shared(scan->index);
    Placed placed{make_node(*scan, {}, node->estimate, source.spread()), source.hashing};
    for (ExprList& equal : placed.hashing.keys) {
      const ExprList of_source = std::exchange(equal, {});
      for (const auto& [column, original] : scan->columns) {
        if (is_among(make_column({original, column.type}), of_source)) {
          equal.push_back(make_column(column));
        }
      }
    }
    return placed;
  }

  static Placed place_union(const Node& node, std::vector<Placed> inputs) {
    const auto all_are = [&](Spread spread) {
      return std::ranges::count(inputs, spread, &Placed::spread) == std::ssize(inputs);
    };
    if (!all_are(Spread::Copied)) {
      std::ranges::transform(inputs, inputs.begin(), without_copies);
    }
    std::vector<NodePtr> nodes;
    std::ranges::transform(inputs, std::back_inserter(nodes), &Placed::node);
    return {make_node(node.op, std::move(nodes), node.estimate,
                      all_are(inputs[0].spread()) ? inputs[0].spread() : Spread::Divided)};
  }

  // Those that work row by row.
  static Placed over(const auto& op, Placed input, Estimate estimate) {
    return stack(op, std::move(input), estimate);
  }

  static Placed over(const Map& map, Placed input, Estimate estimate) {
    for (const auto& [column, expression] : map.columns) {
      input.hashing.add_equal(make_column(column), expression);
    }
    return stack(map, std::move(input), estimate);
  }

  static Placed over(const Window& window, Placed input, Estimate estimate) {
    const bool takes_rows_as_they_come = window.partition.empty() && window.order.empty();
    input = takes_rows_as_they_come ? on_first_worker(std::move(input))
                                    : together_by(std::move(input), window.partition);
    return stack(window, std::move(input), estimate);
  }

  static Placed over(const Limit& limit, Placed input, Estimate estimate) {
    if (input.spread() == Spread::Divided && limit.count &&
        *limit.count <= UINT64_MAX - limit.offset) {
      input = stack(Limit{*limit.count + limit.offset}, std::move(input), estimate);
    }
    return stack(limit, on_first_worker(std::move(input)), estimate);
  }

  static Placed over(const Sort& sort, Placed input, Estimate estimate) {
    input = without_copies(std::move(input));
    const bool is_divided = input.spread() == Spread::Divided;
    const bool merges = sort.limit || estimate.rows <= kMostRowsToMerge;
    if (is_divided && !merges) {
      input = exchange(std::move(input), {.kind = Exchange::Kind::Range, .order = sort.keys});
    }
    input = stack(sort, std::move(input), estimate);
    input.ordered = true;
    if (!is_divided || !merges) {
      return input;
    }
    input = exchange(std::move(input), {.kind = Exchange::Kind::Merge, .order = sort.keys});
    return sort.limit ? stack(Limit{sort.limit}, std::move(input), estimate) : input;
  }

  // The groups of all workers, if each groups its own rows. Those of a key that arrives sorted lie
  // together, and any others fall on the workers at random.
  Estimate parts_of(const Node& grouping) const {
    const RelationEstimate& input = context_.estimator.estimate(grouping.inputs[0]);
    const double groups = std::max(grouping.estimate.rows, 1.0);
    const auto is_sorted = [&](ColumnRef key) { return input.values_of(make_column(key)).sorted; };
    const std::vector<ColumnRef>& keys = grouping.as<Aggregate>()->keys;
    if (std::ranges::any_of(keys, is_sorted)) {
      return {groups};
    }
    const double absent = keys.empty() ? 0 : std::pow(1 - 1.0 / plan_.workers, input.rows / groups);
    return {groups * plan_.workers * (1 - absent)};
  }

  // To move the rows instead is safe only where their groups are known to be many and alike.
  bool groups_first(const Node& grouping, Estimate parts) {
    const NodePtr& input = grouping.inputs[0];
    const ExprList keys = columns_as_keys(grouping.as<Aggregate>()->keys);
    const auto is_guessed = [&](const ExprPtr& key) {
      return !context_.estimator.estimate(input).values_of(key).source;
    };
    return adapts_ || keys.empty() || parts.rows <= kMostGroupsPerRow * input->estimate.rows ||
           std::ranges::all_of(keys, is_guessed) ||
           !HeavyKeys(keys, input, 1.0 / plan_.workers, true, context_.estimator, analysis_)
                .empty();
  }

  Placed place_grouping(const Node& node, Placed input) {
    const Aggregate& aggregate = *node.as<Aggregate>();
    const Estimate estimate = node.estimate;
    input.ordered = false;
    if (aggregate.partial) {
      return stack(aggregate, std::move(input), estimate);
    }
    const Estimate parts = parts_of(node);
    if (input.keeps_together(ColumnSet(aggregate.keys)) || !groups_first(node, parts)) {
      return stack(aggregate, together_by(std::move(input), aggregate.keys), estimate);
    }
    Aggregate first{
        .keys = aggregate.keys, .partial = !aggregate.keys.empty(), .may_rest = adapts_};
    Aggregate second{aggregate.keys};
    Map finish;
    for (const Aggregate::Output& output : aggregate.outputs) {
      split_output(output, first, second, finish.columns, plan_.names);
    }
    input = stack(std::move(first), std::move(input), parts);
    // A gather saves the exchange before a sort or a limit, but only an estimate says it is small.
    input = !adapts_ && estimate.rows <= kMostGroupsToGather
                ? on_first_worker(std::move(input))
                : together_by(std::move(input), aggregate.keys);
    input = stack(std::move(second), std::move(input), estimate);
    return finish.columns.empty() ? input : stack(std::move(finish), std::move(input), estimate);
  }

  Plan& plan_;
  NetworkCost costs_;
  PlanAnalysis analysis_;
  bool adapts_;  // Groupings do, to the sizes that they see.
  JoinContext context_;
  std::vector<std::optional<Placed>> shared_;
  std::set<size_t> in_recursions_;  // Shared sub-plans.
  std::set<SurvivorsId> on_first_;
  std::optional<Moves> moves_;  // If they are asked for.
};

}  // namespace

const Setting kRedistribution = Setting::choice(
    "redistribution", {"run", "plan"},
    "Who decides whether a join broadcasts or hashes, and whether rows are grouped before they "
    "move: execution, from the sizes that it sees, or the planner, from its estimates.");
const Setting kHeavyKeys = Setting::choice(
    "heavy_keys", {"split", "hash"},
    "Whether a join's rows with a frequent key stay on their workers, while their partners go to "
    "all, or are hashed like any others.");

void distribute(Plan& plan, Estimator& estimator, const Settings& settings) {
  Distributor(plan, estimator, settings).run();
  mark_merged_filters(plan);
}

std::vector<Placed> foresee_placement(const std::vector<NodePtr>& sub_plans, const Plan& plan,
                                      Estimator& estimator, const Settings& settings) {
  Plan scratch = plan;
  Distributor distributor(scratch, estimator, settings);
  distributor.look_ahead(settings.text(kSipCosting) == "during");
  std::vector<Placed> placed;
  placed.reserve(sub_plans.size());
  for (const NodePtr& sub_plan : sub_plans) {
    placed.push_back(distributor.place_whole(sub_plan));
  }
  return placed;
}

Moves foresee_moves(const Plan& plan, Estimator& estimator, const Settings& settings) {
  Plan scratch = plan;
  Distributor distributor(scratch, estimator, settings);
  distributor.look_ahead(true);
  return std::move(distributor).moves();
}

}  // namespace crosswind
