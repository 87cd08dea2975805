// The join graph and both searches, against brute force and against the definitions of the joins.
#include "optimizer/search.h"

#include <gmock/gmock.h>

#include <cmath>
#include <cstdlib>

#include "optimizer/bottomup/dphyp.h"
#include "optimizer/bottomup/greedy.h"
#include "optimizer/bottomup/linearized.h"
#include "optimizer/cost/join_tree.h"
#include "optimizer/cost/techniques.h"
#include "optimizer/planner.h"
#include "optimizer/topdown/cascades.h"
#include "optimizer/topdown/rules.h"
#include "plan/explain.h"
#include "plan/verify.h"
#include "tests/optimizer/join_shapes.h"
#include "tests/optimizer/reference_joins.h"

namespace crosswind::testing {
namespace {

constexpr Shape kShapes[] = {Shape::Chain, Shape::Cycle, Shape::Star, Shape::Clique, Shape::Random};

// `make validate` asks for more than `make test` has time for.
bool is_thorough() { return std::getenv("CROSSWIND_THOROUGH") != nullptr; }

Settings settings_with(std::initializer_list<std::pair<const Setting*, const char*>> values) {
  Settings settings;
  for (const auto& [setting, text] : values) {
    settings.set(*setting, text);
  }
  return settings;
}

// Outer joins have the subtlest rules, so every other tree is made mostly of them.
std::vector<JoinKind> kinds_for(uint32_t seed) {
  using enum JoinKind;
  if (seed / 8 % 2 == 0) {
    return {Inner, Left, Left, Full, Full, Full};
  }
  return {Inner, Inner, Inner, Inner, Left, Left, Left, Full, Semi, Anti, Mark, Single};
}

// Tries every split of every subset, and calls `visit` with each legal one.
template <class Visit>
BestPlans brute_force(JoinProblem& problem, const Visit& visit) {
  BestPlans best;
  const RelationSet all = problem.graph.all();
  for (auto set = RelationSet().next_subset_of(all); !set.empty(); set = set.next_subset_of(all)) {
    if (set.size() == 1) {
      best[set] = {};
    }
    const RelationSet rest = set - RelationSet::of(set.lowest());
    for (auto b = RelationSet().next_subset_of(rest); !b.empty(); b = b.next_subset_of(rest)) {
      const RelationSet a = set - b;
      const auto step =
          best.contains(a) && best.contains(b) ? problem.graph.pair(a, b) : std::nullopt;
      if (!step) {
        continue;
      }
      const JoinChoice choice = problem.space.cheapest(*step, best);
      visit(choice);
      if (!best.contains(set) || choice.cost < best.at(set).cost) {
        best[set] = choice;
      }
    }
  }
  return best;
}

void expect_optimal(const NodePtr& tree, Estimator& estimator) {
  JoinProblem problem(tree, estimator);
  uint64_t pairs = 0;
  const BestPlans best = brute_force(problem, [&](const JoinChoice&) { ++pairs; });
  ASSERT_TRUE(best.contains(problem.graph.all()));
  const double optimum = best.at(problem.graph.all()).cost;
  EXPECT_NEAR(problem.cost_of(search_bottom_up), optimum, optimum * 1e-9);
  EXPECT_EQ(problem.space.counters.pairs, pairs);
  EXPECT_NEAR(problem.cost_of(search_top_down), optimum, optimum * 1e-9);
  EXPECT_GE(problem.cost_of(search_greedily), optimum * (1 - 1e-9));
}

TEST(Search, BothFindTheOptimumOfInnerJoins) {
  for (const Shape shape : kShapes) {
    for (uint32_t seed = 0; seed < 42; ++seed) {
      SCOPED_TRACE(seed);
      JoinGenerator generator(seed, 60);
      expect_optimal(generator.shaped(shape, 2 + seed % 7), generator.estimator);
    }
  }
}

TEST(Search, BothFindTheOptimumOfMixedJoins) {
  for (uint32_t seed = 0; seed < 600; ++seed) {
    SCOPED_TRACE(seed);
    JoinGenerator generator(seed, 60);
    expect_optimal(generator.mixed(2 + seed % 8, kinds_for(seed)), generator.estimator);
  }
}

// The formulas of Moerkotte and Neumann (2006).
uint64_t published_pairs(Shape shape, uint64_t n) {
  switch (shape) {
    case Shape::Chain:
      return (n * n * n - n) / 6;
    case Shape::Cycle:
      return (n * n * n - 2 * n * n + n) / 2;
    case Shape::Star:
      return (n - 1) << (n - 2);
    default:
      return (static_cast<uint64_t>(std::pow(3, n)) - (uint64_t{2} << n) + 1) / 2;
  }
}

TEST(Search, EnumeratesThePublishedNumberOfPairs) {
  using enum Shape;
  for (const Shape shape : {Chain, Cycle, Star, Clique}) {
    for (size_t count = 3; count <= (shape != Clique || is_thorough() ? 14 : 10); ++count) {
      JoinGenerator generator(1, 20);
      JoinProblem problem(generator.shaped(shape, count), generator.estimator,
                          settings_with({{&kCostModel, "cout"}}));
      problem.space.prunes = false;
      for (const auto search : {search_bottom_up, search_top_down}) {
        search(problem.space);
        EXPECT_EQ(std::exchange(problem.space.counters, {}).pairs, published_pairs(shape, count));
      }
    }
  }
}

TEST(Search, KnowsEarlyThatAGraphHasTooManyPairs) {
  for (const auto& [shape, count] : {std::pair(Shape::Chain, 70), {Shape::Star, 12}}) {
    JoinGenerator generator(1, 20);
    JoinProblem problem(generator.shaped(shape, count), generator.estimator);
    EXPECT_FALSE(surely_has_more_pairs(problem.space, published_pairs(shape, count)));
    EXPECT_TRUE(surely_has_more_pairs(problem.space, published_pairs(shape, count) - 1));
  }
}

// With sorted relations, and each cost model and choice of algorithms.
TEST(Search, BothReachEqualCostWithOrdersAndNonInnerJoins) {
  size_t with_required_order = 0;
  for (uint32_t seed = 0; seed < (is_thorough() ? 10'000 : 400); ++seed) {
    SCOPED_TRACE(seed);
    JoinGenerator generator(seed, 60);
    generator.sorts_some = true;
    const size_t count = 3 + seed % (is_thorough() ? 10 : 7);
    JoinProblem problem(
        generator.mixed(count, kinds_for(seed)), generator.estimator,
        settings_with({{&kCostModel, seed % 5 == 0 ? "cout" : "physical"},
                       {&kDisabledAlgorithms, seed % 3 == 0 ? "" : "hash_join,nested_loops"}}));
    const RelationSet all = problem.graph.all();
    BestPlans known;
    const BestPlans best = search_bottom_up(problem.space);
    const double optimum = count <= 7 ? least_cost(all, problem.space, known) : best.at(all).cost;
    EXPECT_NEAR(problem.space.cost_of(all, best), optimum, optimum * 1e-9);
    EXPECT_NEAR(problem.cost_of(search_top_down), optimum, optimum * 1e-9);
    EXPECT_GE(problem.cost_of(search_linearized), optimum * (1 - 1e-9));
    EXPECT_LE(problem.cost_of(search_linearized), problem.cost_of(search_greedily));
    problem.space.prunes = false;
    EXPECT_NEAR(problem.cost_of(search_top_down), optimum, optimum * 1e-9);
    with_required_order += best.at(all).method.takes_any_inputs() ? 0 : 1;
  }
  EXPECT_GT(with_required_order, 20);
}

// On a tree, IKKBZ gives the best left-deep order, which is among the ranges' plans.
TEST(Search, LinearizedIsNoWorseThanTheBestLeftDeepTree) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    JoinGenerator generator(seed, 300);
    JoinProblem problem(generator.shaped(seed % 2 == 0 ? Shape::Chain : Shape::Star, 8),
                        generator.estimator, settings_with({{&kCostModel, "cout"}}));
    const double linearized = problem.cost_of(search_linearized);
    problem.space.left_deep = true;
    EXPECT_LE(linearized, problem.cost_of(search_bottom_up) * (1 + 1e-9)) << seed;
  }
}

TEST(Search, RulesDecideWhatTheTopDownSearchFinds) {
  JoinGenerator generator(3, 300);
  const NodePtr tree = generator.shaped(Shape::Chain, 8);
  const auto plans_without = [&](const char* rules) {
    JoinProblem problem(tree, generator.estimator, settings_with({{&kDisabledRules, rules}}));
    BestPlans plans = search_top_down(problem.space);
    boost::unordered::erase_if(plans, [](const auto& plan) { return plan.first.set.size() == 1; });
    return plans;
  };
  const auto is_bushy = [](const auto& plan) {
    return plan.second.left.size() > 1 && plan.second.right.size() > 1;
  };
  const auto merges = [](const auto& plan) {
    return plan.second.method.algorithm == JoinAlgorithm::Merge;
  };
  EXPECT_TRUE(std::ranges::any_of(plans_without(""), is_bushy));
  EXPECT_TRUE(std::ranges::none_of(plans_without("bushy_cut"), is_bushy));
  EXPECT_EQ(std::ranges::count_if(plans_without(""), merges), 0);
  EXPECT_EQ(std::ranges::count_if(plans_without("hash_join,nested_loops"), merges), 7);
  EXPECT_TRUE(plans_without("linear_cut").empty());
}

TEST(Search, BoundsSpareTheTopDownSearchPairs) {
  JoinGenerator generator(1, 200);
  JoinProblem problem(generator.shaped(Shape::Star, 10), generator.estimator);
  search_top_down(problem.space);
  EXPECT_LT(problem.space.counters.pairs, published_pairs(Shape::Star, 10));
  EXPECT_GT(problem.space.counters.pruned, 0);
}

std::optional<std::vector<Row>> rows_unless_failing(const NodePtr& tree) {
  try {
    return reference_rows(tree);
  } catch (const SecondMatch&) {
    return std::nullopt;
  }
}

// Every plan in the search space is made of legal pairs, so random picks among them sample it.
TEST(JoinGraph, EveryLegalOrderGivesTheSameRows) {
  size_t with_rows = 0;
  for (uint32_t seed = 0; seed < 2000; ++seed) {
    JoinGenerator generator(seed, 3);
    generator.sorts_some = seed % 3 == 0;
    const NodePtr tree = generator.mixed(4 + seed % 4, kinds_for(seed));
    const std::optional<std::vector<Row>> expected = rows_unless_failing(tree);
    if (!expected) {
      continue;
    }
    with_rows += expected->empty() ? 0 : 1;
    constexpr const char* kDisabled[] = {"", "", "hash_join,nested_loops", "hash_join,merge_join",
                                         ""};
    JoinProblem problem(tree, generator.estimator,
                        settings_with({{&kDisabledAlgorithms, kDisabled[seed % 5]}}));
    std::vector<JoinChoice> choices;
    BestPlans plans = brute_force(problem, [&](const JoinChoice& one) { choices.push_back(one); });
    ASSERT_TRUE(plans.contains(problem.graph.all())) << "seed " << seed;
    search_greedily(problem.space);
    std::mt19937 random(seed);
    for (size_t round = 0; round < std::min<size_t>(choices.size() - 1, 6); ++round) {
      std::ranges::shuffle(choices, random);
      for (const JoinChoice& choice : choices) {
        plans[choice.left | choice.right] = choice;
      }
      const NodePtr reordered =
          make_join_tree(problem.graph.all(), plans, problem.space, generator.estimator);
      ASSERT_TRUE(rows_unless_failing(reordered) == expected)
          << plan_to_text({.root = tree, .names = generator.plan.names}) << "became\n"
          << plan_to_text({.root = reordered, .names = generator.plan.names});
    }
  }
  EXPECT_GT(with_rows, 500);
}

// Relations a, b and c of one column each, to be joined by hand.
class ThreeRelations : public ::testing::Test {
 protected:
  NodePtr relation(ColumnRef column) {
    return estimator.make_estimated(Values{{column}, {{Value::of(kInteger, 1)}}}, {});
  }
  NodePtr left_deep(JoinKind first, ExprList on_first, JoinKind second, ExprList on_second) {
    const NodePtr lower = make_node(Join{first, std::move(on_first)}, {relation(a), relation(b)});
    return make_node(Join{second, std::move(on_second)}, {lower, relation(c)});
  }
  static bool may_join(const NodePtr& tree, size_t x, size_t y) {
    return build_join_graph(tree).pair(RelationSet::of(x), RelationSet::of(y)).has_value();
  }

  Plan plan;
  Estimator estimator{plan};
  ColumnRef a = plan.names.add("a", kInteger);
  ColumnRef b = plan.names.add("b", kInteger);
  ColumnRef c = plan.names.add("c", kInteger);
};

TEST_F(ThreeRelations, EqualColumnsImplyAnEdgeAndAreComparedOnce) {
  using enum JoinKind;
  EXPECT_TRUE(may_join(left_deep(Inner, {equal(a, b)}, Inner, {equal(b, c)}), 0, 2));
  const JoinGraph graph =
      build_join_graph(left_deep(Inner, {equal(a, b)}, Inner, {equal(b, c), equal(a, c)}));
  const JoinStep step = graph.step(*graph.pair(RelationSet::first(2), RelationSet::of(2)));
  EXPECT_EQ(step.keys.size(), 1);
  EXPECT_TRUE(step.residual.empty());
}

TEST_F(ThreeRelations, CrossProductsOnlyWhereTheGraphIsInPieces) {
  using enum JoinKind;
  const ExprPtr less = make_compare(Comparison::Less, make_column(b), make_column(c));
  EXPECT_FALSE(may_join(left_deep(Inner, {}, Inner, {equal(a, c), less}), 0, 1));
  const ExprPtr sum = make_arithmetic(Arithmetic::Add, make_column(b), make_column(c));
  const NodePtr pieces =
      left_deep(Inner, {}, Inner, {make_compare(Comparison::Equal, make_column(a), sum)});
  EXPECT_TRUE(may_join(pieces, 1, 2));
  EXPECT_FALSE(may_join(pieces, 0, 1));
}

TEST_F(ThreeRelations, NonInnerJoinsMoveWhereTheyMay) {
  using enum JoinKind;
  for (const JoinKind kind : {Semi, Anti, Left}) {
    EXPECT_TRUE(may_join(left_deep(Inner, {equal(a, b)}, kind, {equal(b, c)}), 1, 2));
    EXPECT_TRUE(may_join(left_deep(kind, {equal(a, b)}, Inner, {equal(a, c)}), 0, 2));
  }
  EXPECT_TRUE(may_join(left_deep(Left, {equal(a, b)}, Left, {equal(b, c)}), 1, 2));
  EXPECT_TRUE(may_join(left_deep(Full, {equal(a, b)}, Full, {equal(b, c)}), 1, 2));
  EXPECT_TRUE(may_join(left_deep(Single, {equal(a, b)}, Inner, {equal(a, c)}), 0, 2));

  const ExprPtr accepts_null = make_or({equal(b, c), make_is_null(make_column(b))});
  EXPECT_FALSE(may_join(left_deep(Left, {equal(a, b)}, Left, {accepts_null}), 1, 2));
  EXPECT_FALSE(may_join(left_deep(Left, {equal(a, b)}, Semi, {equal(b, c)}), 1, 2));
  EXPECT_FALSE(may_join(left_deep(Full, {equal(a, b)}, Inner, {equal(a, c)}), 0, 2));
  EXPECT_FALSE(may_join(left_deep(Inner, {equal(a, b)}, Single, {equal(b, c)}), 1, 2));
}

OptimizerProfile plan_shape(Shape shape, size_t count, const char* planner, bool cancel = false) {
  JoinGenerator generator(1, 20);
  generator.plan.root = generator.shaped(shape, count);
  Settings settings;
  settings.set(kPlanner, planner);
  QueryContext context(settings);
  if (cancel) {
    context.cancel();
  }
  OptimizerProfile profile;
  plan_joins(generator.plan, generator.estimator, *make_cost_model(settings), context, profile);
  verify_plan(generator.plan, PlanStage::Physical);
  return profile;
}

TEST(Planner, SaysWhenItFallsBack) {
  using ::testing::Contains;
  using ::testing::HasSubstr;
  for (const char* planner : {"bottomup", "topdown"}) {
    EXPECT_THAT(plan_shape(Shape::Clique, 40, planner).fallbacks, Contains(HasSubstr("greedily")));
    EXPECT_TRUE(plan_shape(Shape::Chain, 64, planner).fallbacks.empty());
    EXPECT_THAT(plan_shape(Shape::Clique, 20, planner).fallbacks,
                Contains(HasSubstr("linearized")));
  }
  EXPECT_THAT(plan_shape(Shape::Chain, 300, "bottomup").fallbacks, Contains(HasSubstr("in parts")));
}

TEST(Planner, CanBeCancelled) {
  EXPECT_THROW(plan_shape(Shape::Clique, 12, "bottomup", true), Error);
  EXPECT_THROW(plan_shape(Shape::Clique, 12, "topdown", true), Error);
}

}  // namespace
}  // namespace crosswind::testing
