#include "optimizer/planner.h"

#include <fmt/core.h>

#include "core/error.h"
#include "core/hash.h"
#include "optimizer/bottomup/dphyp.h"
#include "optimizer/bottomup/greedy.h"
#include "optimizer/cost/join_tree.h"
#include "optimizer/sideways/join_filters.h"
#include "optimizer/topdown/cascades.h"
#include "plan/properties.h"

namespace crosswind {
namespace {

struct NamedSearch {
  const char* name;
  const char* description;
  Search search;
};

// The values of `planner`, the default first.
constexpr NamedSearch kSearches[] = {
    {"bottomup", "dynamic programming over connected pairs (DPhyp)", search_bottom_up},
    {"topdown", "Cascades with branch and bound", search_top_down},
    {"greedy", "the smallest result first", search_greedily},
    {"syntactic", "the order of the query's text", search_as_written},
    {"random", "any order without needless cross products, drawn from the seed", search_at_random},
};

Setting planner_setting() {
  std::vector<std::string> names;
  std::string help = "How join orders are searched.";
  for (const NamedSearch& search : kSearches) {
    names.emplace_back(search.name);
    help += fmt::format(" {}: {}.", search.name, search.description);
  }
  return Setting::choice("planner", std::move(names), std::move(help));
}

const Setting kSearchBudget = Setting::integer(
    "search_budget", 100'000, 0, 100'000'000,
    "How many pairs of relation sets the planner may try for one join graph before it falls back "
    "to a greedy order.");

const Setting kJoinTrees = Setting::choice("join_trees", {"bushy", "left_deep"},
                                           "The shapes of join tree that a planner may pick. In a "
                                           "left-deep one, each join builds a single relation.");
const Setting kSeed =
    Setting::integer("seed", 0, 0, INT64_MAX, "Decides the orders of the random planner.");

class Planner {
 public:
  Planner(Plan& plan, Estimator& estimator, QueryContext& context, OptimizerProfile& profile)
      : plan_(plan),
        estimator_(estimator),
        context_(context),
        profile_(profile),
        is_planned_(plan.shared.size()) {}

  void run() {
    ColumnSet result;
    for (const ResultColumn& column : plan_.result) {
      result.insert(column.column.id);
    }
    plan_.root = plan(plan_.root, result);
    for (size_t index = 0; index < plan_.shared.size(); ++index) {
      plan_shared(index);
    }
  }

 private:
  NodePtr plan(const NodePtr& node, const ColumnSet& read_above) {
    if (is_join_tree(*node)) {
      size_t joins = 0;
      return order_joins(plan_relations(node, read_above, joins), read_above);
    }
    if (const auto* scan = node->as<SharedScan>()) {
      plan_shared(scan->index);
    }
    const ColumnSet read = read_above | columns_read(node->op);
    std::vector<NodePtr> inputs;
    for (const NodePtr& input : node->inputs) {
      inputs.push_back(plan(input, read));
    }
    return estimator_.make_estimated(node->op, std::move(inputs));
  }

  // Before its first reader, whose estimate rests on it.
  void plan_shared(size_t index) {
    if (!is_planned_[index]) {
      is_planned_[index] = true;
      const NodePtr logical = plan_.shared[index];
      plan_.shared[index] = plan(logical, ColumnSet(output_columns(*logical)));
    }
  }

  // The same tree of joins, over physical inputs.
  NodePtr plan_relations(const NodePtr& node, const ColumnSet& read_above, size_t& joins) {
    if (!is_join_tree(*node)) {
      return plan(node, read_above);
    }
    if (joins + 1 == RelationSet::kCapacity) {
      profile_.fallbacks.push_back(fmt::format(
          "a join of more than {} relations was ordered in parts", RelationSet::kCapacity));
      return plan(node, read_above);
    }
    joins += node->inputs.size() - 1;
    const ColumnSet read = read_above | columns_read(node->op);
    std::vector<NodePtr> inputs;
    for (const NodePtr& input : node->inputs) {
      inputs.push_back(plan_relations(input, read, joins));
    }
    return make_node(node->op, std::move(inputs));
  }

  NodePtr order_joins(const NodePtr& tree, const ColumnSet& read_above) {
    const JoinGraph graph = build_join_graph(tree);
    SetEstimator estimates(graph, estimator_);
    CostModel costs(graph, estimates, read_above,
                    context_.settings().text(kSipCosting) == "during");
    SearchSpace space(graph, costs, context_.settings().number(kSearchBudget), context_);
    space.seed = hash_combine(context_.settings().number(kSeed), profile_.counters["join_graphs"]);
    space.left_deep = context_.settings().text(kJoinTrees) == "left_deep";
    BestPlans best = search(space);
    if (!best.contains(graph.all()) && std::exchange(space.left_deep, false)) {
      profile_.fallbacks.push_back(
          fmt::format("no left-deep tree was found for a join of {} relations, so it is bushy",
                      graph.relations.size()));
      best = search(space);
    }
    ensure(best.contains(graph.all()), "the search found no join order");
    profile_.counters["join_graphs"] += 1;
    profile_.counters["pairs"] += space.counters.pairs;
    profile_.counters["rules_fired"] += space.counters.rules_fired;
    profile_.counters["alternatives_pruned"] += space.counters.pruned;
    return make_join_tree(graph.all(), best, space, estimator_);
  }

  BestPlans search(SearchSpace& space) {
    const NamedSearch& chosen = kSearches[context_.settings().number(kPlanner)];
    try {
      return chosen.search(space);
    } catch (const OutOfBudget&) {
      profile_.fallbacks.push_back(
          fmt::format("{} used up search_budget on a join of {} relations, and ordered it greedily",
                      chosen.name, space.graph.relations.size()));
      return search_greedily(space);
    }
  }

  Plan& plan_;
  Estimator& estimator_;
  QueryContext& context_;
  OptimizerProfile& profile_;
  std::vector<bool> is_planned_;  // For each shared sub-plan.
};

}  // namespace

const Setting kPlanner = planner_setting();

void plan_joins(Plan& plan, Estimator& estimator, QueryContext& context,
                OptimizerProfile& profile) {
  Planner(plan, estimator, context, profile).run();
}

std::vector<const Setting*> planner_settings() {
  return {&kPlanner, &kSearchBudget, &kJoinTrees, &kSeed};
}

}  // namespace crosswind
