// Both searches with distribution as a property, against brute force.
#include <gmock/gmock.h>

#include "optimizer/bottomup/dphyp.h"
#include "optimizer/bottomup/greedy.h"
#include "optimizer/cost/join_tree.h"
#include "optimizer/topdown/cascades.h"
#include "plan/network_settings.h"
#include "tests/optimizer/join_shapes.h"

namespace crosswind::testing {
namespace {

// Segmented by one column or two, replicated, on one worker, or divided in no known way.
std::vector<Placed> random_layouts(const JoinGraph& graph, uint32_t seed) {
  std::mt19937 random(seed);
  std::vector<Placed> placed;
  for (const Relation& relation : graph.relations) {
    const size_t kind = random() % 10;
    const Spread spread = kind == 0 ? Spread::Copied : kind == 1 ? Spread::Single : Spread::Divided;
    Placed& one = placed.emplace_back(make_node(Values{}, {}, {}, spread));
    const std::vector<ColumnRef> columns = output_columns(*relation.node);
    for (size_t keys = kind < 4 ? 0 : kind == 4 ? 2 : 1; keys > 0; --keys) {
      one.hashing.keys.push_back({make_column(columns[random() % columns.size()])});
    }
    one.hashing.shards = random() % 6 == 0 ? 7 : 1;
  }
  return placed;
}

void count_movements(const Node& node, std::map<Movement::Kind, int>& counts) {
  if (const auto* join = node.as<PhysicalJoin>()) {
    ++counts[join->movement.kind];
    EXPECT_TRUE(join->movement.kind != Movement::Kind::Hash ||
                join->movement.key < join->keys.size());
  }
  for (const NodePtr& input : node.inputs) {
    count_movements(*input, counts);
  }
}

TEST(DistributedSearch, BothFindTheOptimum) {
  using enum JoinKind;
  std::map<Movement::Kind, int> movements;
  for (uint32_t seed = 0; seed < 400; ++seed) {
    SCOPED_TRACE(seed);
    JoinGenerator generator(seed, 600);
    const size_t count = 3 + seed % 5;
    JoinProblem problem(seed % 4 == 0   ? generator.shaped(Shape::Random, count)
                        : seed % 4 == 1 ? generator.mixed(count, {Inner, Left, Full, Semi, Anti})
                                        : generator.mixed(count, {Inner}),
                        generator.estimator);
    SearchSpace& space = problem.space;
    problem.settings.set(kNetworkBandwidth, seed % 3 == 0 ? "100" : "1");
    space.distributions.emplace(problem.graph, problem.estimates, *problem.model,
                                random_layouts(problem.graph, seed),
                                NetworkCost(2 + seed / 4 % 3, problem.settings));
    const RelationSet all = problem.graph.all();
    BestPlans known;
    const double optimum = least_cost(all, space, known);
    ASSERT_LT(optimum, kInfiniteCost);
    for (const auto search : {search_bottom_up, search_top_down}) {
      const BestPlans best = search(space);
      EXPECT_NEAR(best.at(all).cost, optimum, optimum * 1e-9);
      EXPECT_NEAR(space.cost_of(all, best), optimum, optimum * 1e-9);
      count_movements(*make_join_tree(all, best, space, generator.estimator), movements);
    }
    for (const auto search : {search_greedily, search_as_written, search_at_random}) {
      EXPECT_GE(space.cost_of(all, search(space)), optimum * (1 - 1e-9));
    }
  }
  // Each stands for a plan that one join chose for the sake of a later one.
  EXPECT_GT(movements[Movement::Kind::Hash], 20);
  EXPECT_GT(movements[Movement::Kind::BroadcastBuild], 20);
}

}  // namespace
}  // namespace crosswind::testing
