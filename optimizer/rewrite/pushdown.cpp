// Moves each conjunct to the lowest place where it means the same, which mostly is a scan.
#include "optimizer/rewrite/pushdown.h"

#include <algorithm>
#include <utility>

#include "optimizer/rewrite/expressions.h"
#include "optimizer/rewrite/renaming.h"
#include "optimizer/rewrite/rewrites.h"

namespace crosswind::rewrite {
namespace {

// Removes the conjuncts that read none of the columns, and gives them.
ExprList take_independent_of(const ColumnSet& columns, ExprList& predicates) {
  ExprList taken;
  for (ExprPtr& predicate : predicates) {
    if (!reads_any(*predicate, columns)) {
      taken.push_back(std::exchange(predicate, nullptr));
    }
  }
  std::erase(predicates, nullptr);
  return taken;
}

bool is_contradiction(const ExprPtr& predicate) {
  return is_constant(predicate) && predicate->constant != Value::boolean(true);
}

class Pushdown {
 public:
  explicit Pushdown(PlanAnalysis& analysis) : analysis_(analysis) {}

  // The node, filtered by the predicates.
  NodePtr push(const NodePtr& node, ExprList predicates) {
    if (std::ranges::any_of(predicates, is_contradiction)) {
      return make_node(Values{.columns = output_columns(*node)});
    }
    // A join only hands them on, perhaps through a hundred others.
    if (node->as<Join>() == nullptr || node->as<Join>()->kind != JoinKind::Inner) {
      remove_duplicates(predicates);
    }
    return std::visit([&](const auto& op) { return push(node, op, std::move(predicates)); },
                      node->op);
  }

 private:
  NodePtr keep_above(const NodePtr& node, ExprList predicates) {
    return make_filter(map_inputs(node, [&](const NodePtr& input) { return push(input, {}); }),
                       std::move(predicates));
  }

  NodePtr push(const NodePtr& node, const auto& /*op*/, ExprList predicates) {
    return keep_above(node, std::move(predicates));
  }

  // Correlated conjuncts stay in a Filter, where unnesting looks for them.
  NodePtr push(const NodePtr& node, const Scan& scan, ExprList predicates) {
    if (predicates.empty()) {
      return node;
    }
    ExprList own = scan.predicates;
    append(own, take_independent_of(columns_of(predicates) - analysis_.outputs(node), predicates));
    remove_duplicates(own);
    return make_filter(with_predicates(node, std::move(own)), std::move(predicates));
  }

  NodePtr push(const NodePtr& node, const Filter& filter, ExprList predicates) {
    predicates.insert(predicates.begin(), filter.predicates.begin(), filter.predicates.end());
    NodePtr result = push(node->inputs[0], std::move(predicates));
    const bool unchanged = result->as<Filter>() && result->inputs == node->inputs &&
                           result->as<Filter>()->predicates == filter.predicates;
    return unchanged ? node : result;
  }

  // Passes on the conjuncts for which `lowered` gives an expression. One that can fail does not
  // overtake one that stays, which may be its guard.
  NodePtr push_through(const NodePtr& node, const ExprList& predicates,
                       const std::function<ExprPtr(const ExprPtr&)>& lowered) {
    ExprList candidates;
    for (const ExprPtr& predicate : predicates) {
      candidates.push_back(lowered(predicate));
    }
    const bool any_stays = std::ranges::count(candidates, nullptr) > 0;
    ExprList above;
    ExprList below;
    for (size_t i = 0; i < predicates.size(); ++i) {
      if (!candidates[i] || (any_stays && can_fail(predicates[i]))) {
        above.push_back(predicates[i]);
      } else if (candidates[i] == predicates[i]) {
        below.push_back(predicates[i]);
      } else {
        append(below, simplify_predicates({candidates[i]}));
      }
    }
    return make_filter(with_inputs(node, {push(node->inputs[0], std::move(below))}),
                       std::move(above));
  }

  NodePtr push(const NodePtr& node, const Map& map, const ExprList& predicates) {
    return push_through(node, predicates,
                        [&](const ExprPtr& predicate) { return inline_map(predicate, map); });
  }

  NodePtr push(const NodePtr& node, const Aggregate& aggregate, const ExprList& predicates) {
    const ColumnSet accumulated = analysis_.outputs(node) - ColumnSet(aggregate.keys);
    return push_through(node, predicates, [&](const ExprPtr& predicate) {
      return aggregate.keys.empty() || columns_of(predicate).intersects(accumulated) ? nullptr
                                                                                     : predicate;
    });
  }

  NodePtr push(const NodePtr& node, const Repeat& repeat, const ExprList& predicates) {
    return push_through(node, predicates, [&](const ExprPtr& predicate) {
      return columns_of(predicate).contains(repeat.number.id) ? nullptr : predicate;
    });
  }

  NodePtr push(const NodePtr& node, const Sort& sort, ExprList predicates) {
    return sort.limit ? keep_above(node, std::move(predicates))
                      : with_inputs(node, {push(node->inputs[0], std::move(predicates))});
  }

  // A conjunct may drop only whole partitions, so it must not tell 0.0 from -0.0.
  NodePtr push(const NodePtr& node, const Window& window, const ExprList& predicates) {
    ColumnSet varying = analysis_.outputs(node);
    for (const ColumnRef key : window.partition) {
      if (!key.type.is_float()) {
        varying.erase(key.id);
      }
    }
    return push_through(node, predicates, [&](const ExprPtr& predicate) {
      return columns_of(predicate).intersects(varying) ? nullptr : predicate;
    });
  }

  NodePtr push(const NodePtr& node, const UnionAll& all, const ExprList& predicates) {
    std::vector<NodePtr> inputs;
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      Renaming renaming;
      for (size_t c = 0; c < all.columns.size(); ++c) {
        renaming.add(all.columns[c].id, all.sources[i][c]);
      }
      inputs.push_back(push(node->inputs[i], renaming(predicates)));
    }
    return with_inputs(node, std::move(inputs));
  }

  NodePtr push(const NodePtr& node, const Join& join, ExprList above) {
    if (join.kind == JoinKind::Full) {
      return keep_above(node, std::move(above));
    }
    const ColumnSet& left_columns = analysis_.outputs(node->inputs[0]);
    ExprList own = join.predicates;
    if (join.kind == JoinKind::Inner) {
      std::ranges::move(std::exchange(above, {}), std::back_inserter(own));
    }
    ExprList left = take_independent_of(analysis_.outputs(node) - left_columns, above);
    // The other kinds keep a left row that their own predicates reject.
    if (join.kind == JoinKind::Inner || join.kind == JoinKind::Semi) {
      std::ranges::move(take_independent_of(analysis_.outputs(node->inputs[1]), own),
                        std::back_inserter(left));
    }
    ExprList right = take_independent_of(left_columns, own);
    remove_duplicates(own);
    const NodePtr rebuilt = with_inputs(
        node, {push(node->inputs[0], std::move(left)), push(node->inputs[1], std::move(right))});
    return make_filter(with_predicates(rebuilt, std::move(own)), std::move(above));
  }

  PlanAnalysis& analysis_;
};

}  // namespace

NodePtr filtered(const NodePtr& node, ExprList predicates, PlanAnalysis& analysis) {
  return Pushdown(analysis).push(node, std::move(predicates));
}

void push_down_predicates(Context& context) {
  rewrite_roots(context.plan,
                [&](const NodePtr& root) { return filtered(root, {}, context.analysis); });
}

}  // namespace crosswind::rewrite
