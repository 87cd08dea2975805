// The time to search join graphs of the classic shapes, estimates and costs included.
#include <benchmark/benchmark.h>

#include "optimizer/bottomup/dphyp.h"
#include "optimizer/bottomup/greedy.h"
#include "optimizer/topdown/cascades.h"
#include "tests/optimizer/join_shapes.h"

namespace crosswind::testing {
namespace {

void enumerate(benchmark::State& state, Search search, Shape shape) {
  JoinGenerator generator(1, 1'000);
  const NodePtr tree = generator.shaped(shape, state.range(0));
  for ([[maybe_unused]] auto iteration : state) {
    JoinProblem problem(tree, generator.estimator);
    state.counters["cost"] = problem.cost_of(search);
    state.counters["pairs"] = static_cast<double>(problem.space.counters.pairs);
  }
}

#define CROSSWIND_ENUMERATE(name, search)                                             \
  BENCHMARK_CAPTURE(enumerate, name##_chain, search, Shape::Chain)->Arg(10)->Arg(64); \
  BENCHMARK_CAPTURE(enumerate, name##_cycle, search, Shape::Cycle)->Arg(10)->Arg(32); \
  BENCHMARK_CAPTURE(enumerate, name##_star, search, Shape::Star)->Arg(10)->Arg(14);   \
  BENCHMARK_CAPTURE(enumerate, name##_clique, search, Shape::Clique)->Arg(6)->Arg(10)

CROSSWIND_ENUMERATE(bottomup, search_bottom_up);
CROSSWIND_ENUMERATE(topdown, search_top_down);
CROSSWIND_ENUMERATE(greedy, search_greedily);

}  // namespace
}  // namespace crosswind::testing
