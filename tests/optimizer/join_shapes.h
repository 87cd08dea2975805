// Seeded join queries over literal rows, for the tests and benchmarks of the planners.
#pragma once

#include <random>
#include <string>
#include <utility>
#include <vector>

#include "optimizer/cost/search_space.h"

namespace crosswind::testing {

enum class Shape { Chain, Cycle, Star, Clique, Random };

inline ExprPtr equal(ColumnRef a, ColumnRef b) {
  return make_compare(Comparison::Equal, make_column(a), make_column(b));
}

class JoinGenerator {
 public:
  JoinGenerator(uint32_t seed, size_t most_rows) : random_(seed), most_rows_(most_rows) {}

  bool sorts_some = false;  // Of its relations, on one of their columns.
  Plan plan;
  Estimator estimator{plan};

  // Inner joins. Each edge has columns of its own, so that none is implied by others.
  NodePtr shaped(Shape shape, size_t count) {
    std::vector<std::vector<ColumnRef>> columns(count);
    std::vector<ExprList> predicates(count);
    for (size_t b = 1; b < count; ++b) {
      const size_t parent = below(b);
      for (size_t a = 0; a < b; ++a) {
        const bool linked =
            shape == Shape::Random ? a == parent || below(4) == 0 : has_edge(shape, a, b, count);
        if (linked) {
          predicates[b].push_back(equal(columns[a].emplace_back(new_column(kInteger)),
                                        columns[b].emplace_back(new_column(kInteger))));
        }
      }
    }
    NodePtr tree = relation(columns[0]);
    for (size_t b = 1; b < count; ++b) {
      tree = make_node(Join{JoinKind::Inner, predicates[b]}, {tree, relation(columns[b])});
    }
    return tree;
  }

  // A bushy tree of those kinds of join, with filters between them, cross products, and predicates
  // that accept NULLs or read one input only.
  NodePtr mixed(size_t count, const std::vector<JoinKind>& kinds) {
    if (count == 1) {
      return relation({new_column(kInteger), new_column(kInteger)});
    }
    const size_t split = 1 + below(count - 1);
    const NodePtr left = mixed(split, kinds);
    const NodePtr right = mixed(count - split, kinds);
    Join join{pick(kinds)};
    for (size_t i = pick<size_t>({0, 1, 1, 1, 1, 1, 1, 1, 2, 2}); i > 0; --i) {
      join.predicates.push_back(predicate(below(16) == 0 ? right : left, right));
    }
    if (join.kind == JoinKind::Mark) {
      join.mark = {new_column(kBoolean), below(2) == 0 ? predicate(left, right) : nullptr};
    }
    const NodePtr tree = make_node(std::move(join), {left, right});
    return below(6) == 0 ? make_node(Filter{{predicate(tree, tree)}}, {tree}) : tree;
  }

 private:
  static bool has_edge(Shape shape, size_t a, size_t b, size_t count) {
    if (shape == Shape::Star) {
      return a == 0;
    }
    return shape == Shape::Clique || a + 1 == b ||
           (shape == Shape::Cycle && a == 0 && b + 1 == count);
  }

  size_t below(size_t bound) { return random_() % bound; }
  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }
  ColumnRef new_column(Type type) {
    return plan.names.add("c" + std::to_string(plan.names.size()), type);
  }

  NodePtr relation(const std::vector<ColumnRef>& columns) {
    Values values{columns, std::vector<std::vector<Value>>(1 + below(most_rows_))};
    for (size_t i = 0; i < columns.size(); ++i) {
      const size_t domain = 2 + below(values.rows.size());
      for (std::vector<Value>& row : values.rows) {
        row.push_back(below(8) == 0 ? Value::null(kInteger) : Value::of(kInteger, below(domain)));
      }
    }
    const NodePtr node = estimator.make_estimated(std::move(values), {});
    return sorts_some && below(3) > 0 ? estimator.make_estimated(Sort{{{pick(columns)}}}, {node})
                                      : node;
  }

  ExprPtr operand(const NodePtr& input) {
    const auto any_column = [&] {
      return make_cast(make_column(pick(output_columns(*input))), kInteger);
    };
    const ExprPtr column = any_column();
    switch (below(12)) {
      case 0:
        return make_coalesce({column, make_constant(Value::of(kInteger, 0))});
      case 1:
        return make_arithmetic(Arithmetic::Add, column, any_column());
      default:
        return column;
    }
  }

  ExprPtr predicate(const NodePtr& left, const NodePtr& right) {
    using enum Comparison;
    const ExprPtr a = operand(left);
    const ExprPtr b = operand(right);
    const ExprPtr comparison =
        make_compare(pick<Comparison>({Equal, Equal, Equal, Equal, LessEqual, NotDistinct}), a, b);
    return below(8) == 0 ? make_or({comparison, make_is_null(pick<ExprPtr>({a, b}))}) : comparison;
  }

  std::mt19937 random_;
  size_t most_rows_;
};

// Everything that a search of one tree needs.
struct JoinProblem {
  JoinProblem(const NodePtr& tree, Estimator& estimator, Settings chosen = {})
      : settings(std::move(chosen)),
        graph(build_join_graph(tree)),
        estimates(graph, estimator),
        sizes(graph, estimates, ColumnSet(output_columns(*tree))),
        model(make_cost_model(settings)),
        space(sizes, *model, context) {}

  double cost_of(const Search& search) { return search(space).at(graph.all()).cost; }

  Settings settings;
  QueryContext context{settings};
  JoinGraph graph;
  SetEstimator estimates;
  JoinSizes sizes;
  std::unique_ptr<CostModel> model;
  SearchSpace space;
};

// Tries every alternative of every split, with no bound and no regard for the graph's shape.
inline double least_cost(const Goal& goal, SearchSpace& space, BestPlans& known) {
  if (goal.set.size() == 1) {
    return 0;
  }
  if (known.contains(goal)) {
    return known.at(goal).cost;
  }
  double least = kInfiniteCost;
  const RelationSet rest = goal.set - RelationSet::of(goal.set.lowest());
  for (auto b = RelationSet().next_subset_of(rest); !b.empty(); b = b.next_subset_of(rest)) {
    const std::optional<JoinPair> pair = space.graph.pair(goal.set - b, b);
    if (!pair || least_cost(pair->left, space, known) == kInfiniteCost ||
        least_cost(pair->right, space, known) == kInfiniteCost) {
      continue;
    }
    const auto all = space.alternatives(*pair);
    for (const auto& [method, cost] : std::vector(all.begin(), all.end())) {
      if (goal.property == kNoProperty || goal.property == method.gives) {
        least = std::min(least, cost + least_cost({pair->left, method.left}, space, known) +
                                    least_cost({pair->right, method.right}, space, known));
      }
    }
  }
  return known[goal].cost = least;
}

}  // namespace crosswind::testing
