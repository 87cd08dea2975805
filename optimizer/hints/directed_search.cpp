#include "optimizer/hints/directed_search.h"

#include <algorithm>
#include <utility>

#include "optimizer/bottomup/dphyp.h"
#include "optimizer/bottomup/greedy.h"
#include "optimizer/graph/cross_products.h"
#include "optimizer/hints/refusal.h"

namespace crosswind::hints {
namespace {

// Whether a hint is obeyed must not depend on `search_budget`.
constexpr uint64_t kMostPairs = 1'000'000;

// What the set is joined from: the largest sub-trees within it, and the relations that are in none.
std::vector<RelationSet> pieces_of(const RelationSet& set, std::span<const Subtree> subtrees) {
  std::vector<RelationSet> pieces;
  RelationSet rest = set;
  for (auto subtree = subtrees.rbegin(); subtree != subtrees.rend(); ++subtree) {
    if (subtree->set != set && rest.contains_all(subtree->set)) {
      pieces.push_back(subtree->set);
      rest -= subtree->set;
    }
  }
  for (const size_t relation : rest) {
    pieces.push_back(RelationSet::of(relation));
  }
  std::ranges::sort(pieces, {}, &RelationSet::lowest);
  return pieces;
}

// Puts together the first two pieces that can be joined. False if there are none.
bool join_two(std::vector<RelationSet>& pieces, const auto& can_join) {
  for (auto later = pieces.begin(); later != pieces.end(); ++later) {
    for (auto earlier = pieces.begin(); earlier != later; ++earlier) {
      if (can_join(*earlier, *later)) {
        *earlier |= *later;
        pieces.erase(later);
        return true;
      }
    }
  }
  return false;
}

// Gives the pieces that are left, which are several if no cross product is legal.
std::vector<RelationSet> connect(JoinGraph& graph, std::vector<RelationSet> pieces) {
  const auto is_linked = [&](const RelationSet& a, const RelationSet& b) {
    return graph.pair(a, b).has_value();
  };
  const auto link = [&](const RelationSet& a, const RelationSet& b) {
    allow_cross_product(graph, a, b);
    return is_linked(a, b);
  };
  while (join_two(pieces, is_linked) || join_two(pieces, link)) {
  }
  return pieces;
}

// Finds the simplest cause of there being no plan.
class Diagnosis {
 public:
  Diagnosis(SearchSpace& space, std::span<const Subtree> subtrees, const Outline::Graph& outline)
      : space_(space), graph_(space.graph), subtrees_(subtrees), outline_(outline) {}

  [[noreturn]] void blame() {
    for (const Subtree& subtree : subtrees_) {
      check(subtree);
    }
    check({graph_.all(), subtrees_.back().hint});
    blame_by_trial();
  }

 private:
  void check(const Subtree& subtree) {
    const std::vector<RelationSet> pieces = pieces_of(subtree.set, subtrees_);
    JoinGraph trial = graph_;
    if (const std::vector<RelationSet> left = connect(trial, pieces); left.size() > 1) {
      const RelationSet culprit = subtree.set == graph_.all() ? largest(pieces) : subtree.set;
      refuse(*find(culprit).hint, "to join {} first would change the answer of {}",
             outline_.names_of(culprit), obstacle_to(culprit));
    }
    if (pieces.size() == 2) {
      check_join(subtree, *graph_.pair(pieces[0], pieces[1]));
    }
  }

  void check_join(const Subtree& subtree, const JoinPair& pair) {
    const Hint* left_built = find(pair.left).built;
    if (const Hint* right_built = find(pair.right).built; left_built && right_built) {
      refuse(*std::max(left_built, right_built),
             "it contradicts {}: a join builds only one of its inputs",
             std::min(left_built, right_built)->text);
    }
    if (left_built != nullptr && !pair.can_build(Side::Left)) {
      refuse(*left_built, "the {} join of {} with {} can build only its subquery",
             to_string(pair.kind()), outline_.names_of(pair.left), outline_.names_of(pair.right));
    }
    std::vector<LocalJoin> ways;
    if (const std::optional<JoinAlgorithm> algorithm = subtree.directive().algorithm) {
      space_.add_techniques(*algorithm, graph_.step(pair), ways);
      if (ways.empty()) {
        refuse(subtree.algorithm ? *subtree.algorithm : *subtree.filters,
               "no equality between {} and {} gives {}", outline_.names_of(pair.left),
               outline_.names_of(pair.right), key_for(*algorithm));
      }
    }
  }

  // Adds the directives one at a time, until one leaves no plan.
  [[noreturn]] void blame_by_trial() {
    space_.directives.clear();
    for (const Subtree& subtree : subtrees_) {
      if (!leaves_a_plan({subtree.set})) {
        refuse(*subtree.hint, "to join {} first would change the answer of {}",
               outline_.names_of(subtree.set), obstacle_to(subtree.set));
      }
    }
    for (const Subtree& subtree : subtrees_) {
      const Directive directive = subtree.directive();
      if (directive.algorithm && !leaves_a_plan({subtree.set, false, directive.algorithm})) {
        refuse(subtree.algorithm ? *subtree.algorithm : *subtree.filters,
               "in no legal order has the last join of {} {}", outline_.names_of(subtree.set),
               key_for(*directive.algorithm));
      }
      if (directive.built && !leaves_a_plan({subtree.set, true})) {
        refuse(*subtree.built,
               "in every legal order, {} is joined to an input that is built instead, because "
               "another hint says so or because it is the subquery of a mark or single join",
               outline_.names_of(subtree.set));
      }
    }
    refuse(*subtrees_.back().hint, "no join tree that obeys it and the others was found");
  }

  bool leaves_a_plan(const Directive& directive) {
    space_.directives.push_back(directive);
    return search_for_any_plan(space_).contains(graph_.all());
  }

  // The join that is not inner, and that the set cuts across.
  std::string obstacle_to(const RelationSet& set) const {
    const auto distance = [&](const NonInnerJoin& join) {
      return std::tuple(set.contains_all(join.needs()), !set.intersects(join.right),
                        !set.intersects(join.left));
    };
    if (graph_.non_inner_joins.empty()) {
      return "the query";
    }
    const NonInnerJoin& join = *std::ranges::min_element(graph_.non_inner_joins, {}, distance);
    return fmt::format("the {} join of {} with {}", to_string(join.join.kind),
                       outline_.names_of(join.left), outline_.names_of(join.right));
  }

  static std::string_view key_for(JoinAlgorithm algorithm) {
    return algorithm == JoinAlgorithm::Hash
               ? "a key to hash on"
               : "a key to merge on, which is `=` between two columns of whole numbers, decimals, "
                 "dates or times";
  }

  static RelationSet largest(const std::vector<RelationSet>& sets) {
    return std::ranges::max(sets, {}, &RelationSet::size);
  }

  // A set that no hint names is blamed on the last.
  Subtree find(const RelationSet& set) const {
    const auto found = std::ranges::find(subtrees_, set, &Subtree::set);
    return found != subtrees_.end() ? *found : Subtree{set, subtrees_.back().hint};
  }

  SearchSpace& space_;
  const JoinGraph& graph_;
  std::span<const Subtree> subtrees_;
  const Outline::Graph& outline_;
};

}  // namespace

void add_cross_products(JoinGraph& graph, std::span<const Subtree> subtrees) {
  for (const Subtree& subtree : subtrees) {
    connect(graph, pieces_of(subtree.set, subtrees));
  }
  if (!subtrees.empty()) {
    connect(graph, pieces_of(graph.all(), subtrees));
  }
}

void direct(SearchSpace& space, std::span<const Subtree> subtrees, const Outline::Graph& outline) {
  if (subtrees.empty()) {
    return;
  }
  std::ranges::transform(subtrees, std::back_inserter(space.directives), &Subtree::directive);
  const bool left_deep = std::exchange(space.left_deep, false);
  if (!search_for_any_plan(space).contains(space.graph.all())) {
    Diagnosis(space, subtrees, outline).blame();
  }
  space.left_deep = left_deep;
  space.counters = {};
}

BestPlans search_for_any_plan(SearchSpace& space) {
  BestPlans plans = search_greedily(space);
  const uint64_t budget = std::exchange(space.budget, kMostPairs);
  try {
    if (!plans.contains(space.graph.all())) {
      plans = search_bottom_up(space);
    }
  } catch (const OutOfBudget&) {
    plans.clear();
  }
  space.budget = budget;
  return plans;
}

}  // namespace crosswind::hints
