#include "optimizer/estimate/set_estimator.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <ranges>

#include "optimizer/estimate/filter_estimator.h"
#include "optimizer/estimate/key_selectivity.h"
#include "optimizer/estimate/recorded_estimates.h"
#include "optimizer/estimate/sampled_join.h"
#include "optimizer/graph/relation_names.h"

namespace crosswind {
namespace {

// A neighbour that keeps a larger share of a relation's rows is not worth looking up.
constexpr double kLeastReduction = 0.5;

double logarithm(double factor) { return std::log(std::max(factor, 1 / kMostRows)); }

void copy_columns(const RelationEstimate& from, const ColumnSet& columns, RelationEstimate& to) {
  for (const ColumnEstimate& column : from.columns) {
    if (columns.contains(column.column.id)) {
      to.columns.push_back(column);
    }
  }
}

}  // namespace

SetEstimator::SetEstimator(const JoinGraph& graph, Estimator& estimator)
    : graph_(graph),
      plan_(estimator.plan()),
      revision_(estimator.revision().revises_sets() ? &estimator.revision() : nullptr),
      recorded_(estimator.recorded()),
      names_(revision_ != nullptr ? relation_names(graph) : std::vector<std::string>()),
      paired_(graph.relations.size()),
      pair_logarithms_(paired_.size() * paired_.size()) {
  for (const auto& [node, filters] : graph.relations) {
    nodes_.push_back(filters.empty() ? node : estimator.make_estimated(Filter{filters}, {node}));
    relations_.push_back(estimator.estimate(nodes_.back()));
    row_logarithms_.push_back(logarithm(relations_.back().rows));
  }
  for (const auto& [expression, relations] : graph.terms) {
    if (relations.size() == 1) {
      terms_.push_back(relations_[relations.lowest()].values_of(expression));
      continue;
    }
    RelationEstimate product;
    for (const size_t relation : relations) {
      product.rows = std::min(product.rows * relations_[relation].rows, kMostRows);
      copy_columns(relations_[relation], columns_of(expression), product);
    }
    terms_.push_back(product.values_of(expression));
  }
  if (recorded_ != nullptr) {
    recorded_graph_ = recorded_->settle_terms(graph, nodes_, terms_);
  }
  add_classes();
  add_corrections();
  add_sampled_corrections();
  add_reach_factors();
  add_reductions();
  add_joins_and_conditions(estimator.filters());
}

double SetEstimator::rows(const RelationSet& set) {
  double rows = answer(set);
  if (recorded_ != nullptr) {
    rows = recorded_->set_rows(recorded_graph_, set, rows);
  }
  for (const Factor& factor : overrides_) {
    // The set's own factor was taken from an estimate within these bounds.
    rows = factor.needs == set ? std::clamp(rows, 1.0, kMostRows) : rows;
    rows *= set.contains_all(factor.needs) ? std::exp(factor.logarithm) : 1;
  }
  return std::clamp(rows, 1.0, kMostRows);
}

void SetEstimator::override_rows(const RelationSet& set, double rows) {
  overrides_.push_back({set, logarithm(std::max(rows, 1.0) / this->rows(set))});
  if (set.size() == 1) {
    relations_[set.lowest()].resize(rows);
  }
}

NodePtr SetEstimator::node_of(size_t relation) const {
  const NodePtr& node = nodes_[relation];
  const double rows = relations_[relation].rows;
  return node->estimate.rows == rows ? node
                                     : make_node(node->op, node->inputs, {rows}, node->spread);
}

// Single relations have been answered for already.
double SetEstimator::answer(const RelationSet& set) {
  if (revision_ == nullptr || set.size() == 1) {
    return guess(set);
  }
  auto known = answers_.find(set);
  if (known == answers_.end()) {
    const SetQuestion question{plan_, graph_, relations_, set, guess(set)};
    known = answers_.emplace(set, revision_->answer(question, names_)).first;
  }
  return known->second;
}

double SetEstimator::guess(const RelationSet& set) {
  return std::clamp(std::exp(set_logarithm(set)), 1.0, kMostRows);
}

void SetEstimator::add_factor(const Factor& factor) {
  if (factor.needs.size() != 2) {
    factors_.push_back(factor);
    return;
  }
  const RelationSet lower = RelationSet::of(factor.needs.lowest());
  const size_t higher = (factor.needs - lower).lowest();
  paired_[higher] |= lower;
  pair_logarithms_[higher * paired_.size() + lower.lowest()] += factor.logarithm;
}

void SetEstimator::add_classes() {
  for (const EquivalenceClass& equal : graph_.classes) {
    if (equal.members.size() == 2) {
      add_factor({equal.relations, class_logarithm(equal, equal.relations)});
    } else {
      large_classes_.push_back(&equal);
    }
  }
}

double SetEstimator::set_logarithm(const RelationSet& set) {
  double sum = 0;
  for (const size_t relation : set) {
    sum += row_logarithms_[relation];
    for (const size_t lower : paired_[relation] & set) {
      sum += pair_logarithms_[relation * paired_.size() + lower];
    }
  }
  for (const EquivalenceClass* equal : large_classes_) {
    if (equal->relations.intersects(set)) {
      sum += class_logarithm(*equal, set);
    }
  }
  const Correction* last = nullptr;
  for (const Correction& correction : corrections_) {
    if (set.contains_all(correction.needs) &&
        (last == nullptr || last->group != correction.group)) {
      sum += correction.logarithm;
      last = &correction;
    }
  }
  for (const Factor& factor : factors_) {
    sum += set.contains_all(factor.needs) ? factor.logarithm : 0;
  }
  return sum;
}

double SetEstimator::distinct(TermId term, const RelationSet& set) const {
  const RelationSet& relations = graph_.terms[term].relations;
  if (relations.size() == 1) {
    for (const auto& [neighbour, matching_rows] : reductions_[relations.lowest()]) {
      if (matching_rows >= terms_[term].distinct) {
        break;
      }
      if (set.contains(neighbour)) {
        return matching_rows;
      }
    }
  }
  return terms_[term].distinct;
}

double SetEstimator::equality(TermId a, TermId b) {
  const auto [low, high] = std::minmax(a, b);
  const auto [entry, is_new] = equalities_.emplace(uint64_t{high} << 32 | low, 0.0);
  if (is_new) {
    entry->second = equality_selectivity(terms_[low], terms_[high]);
    if (recorded_ != nullptr) {
      entry->second = recorded_->equality(recorded_graph_, low, high, entry->second);
    }
  }
  return entry->second;
}

std::optional<TermId> SetEstimator::narrowest_in(const EquivalenceClass& equal,
                                                 const RelationSet& set) const {
  std::optional<TermId> narrowest;
  for (const TermId member : equal.members) {
    if (set.intersects(graph_.terms[member].relations) &&
        (!narrowest || terms_[member].domain < terms_[*narrowest].domain)) {
      narrowest = member;
    }
  }
  return narrowest;
}

// Of n equal columns, n - 1 are compared, each with the one that has the smallest domain.
double SetEstimator::class_logarithm(const EquivalenceClass& equal, const RelationSet& set) {
  const std::optional<TermId> narrowest = narrowest_in(equal, set);
  double sum = 0;
  for (const TermId member : equal.members) {
    if (member != narrowest && set.intersects(graph_.terms[member].relations)) {
      sum += logarithm(equality(member, *narrowest));
    }
  }
  return sum;
}

void SetEstimator::add_corrections() {
  struct Shared {
    const EquivalenceClass* first_class = nullptr;
    std::vector<Condition::Sides> members;
  };
  std::map<std::pair<size_t, size_t>, Shared> by_relations;
  const auto relation_of = [&](TermId term) { return graph_.terms[term].relations.lowest(); };
  for (const EquivalenceClass& equal : graph_.classes) {
    for (const TermId a : equal.members) {
      for (const TermId b : equal.members) {
        if (relation_of(a) > relation_of(b)) {
          by_relations.try_emplace({relation_of(a), relation_of(b)}, Shared{&equal})
              .first->second.members.push_back({a, b});
        }
      }
    }
  }
  for (const auto& [relations, shared] : by_relations) {
    const Condition::Sides first = shared.members[0];
    if (shared.members.size() == 1 && !shared_keys(terms_[first.left], terms_[first.right])) {
      continue;
    }
    std::vector<KeyPair> pairs;
    double independent = 0;
    for (const auto [a, b] : shared.members) {
      pairs.push_back({terms_[a], terms_[b]});
      independent += logarithm(equality(a, b));
    }
    const RelationSet needs = RelationSet::of(relations.first) | RelationSet::of(relations.second);
    const double change = logarithm(key_selectivity(pairs)) - independent;
    // Those that change nothing would slow every estimate of a large class.
    if (std::abs(change) > 1e-6) {
      corrections_.push_back(
          {{needs, change}, {relations.first, shared.first_class, pairs.size()}});
    }
  }
  std::ranges::sort(corrections_, {}, &Correction::group);
}

// Of several tables that refer to one key, the largest that a set has speaks for all.
void SetEstimator::add_sampled_corrections() {
  const auto relation_of = [&](TermId term) { return graph_.terms[term].relations.lowest(); };
  const auto is_scanned = [&](TermId term) {
    return graph_.relations[relation_of(term)].node->as<Scan>() != nullptr;
  };
  for (const EquivalenceClass& equal : graph_.classes) {
    for (const TermId key : equal.members | std::views::filter(is_scanned)) {
      const size_t referred = relation_of(key);
      for (const TermId column : equal.members | std::views::filter(is_scanned)) {
        // Two keys, each filtered, are tried one way round.
        if (column == key ||
            (terms_[column].keys_of && column > key && !terms_[column].source->filters.empty())) {
          continue;
        }
        const double lift = sampled_lift(terms_[column], terms_[key],
                                         relations_[referred].rows * equality(column, key));
        if (lift != 1) {
          const RelationSet needs = RelationSet::of(referred) | graph_.terms[column].relations;
          corrections_.push_back({{needs, logarithm(lift)}, {referred, &equal, 0}});
        }
      }
    }
  }
}

// With stock.day = d.day and d.week = e.week, a filter on e is judged within the weeks of the
// stock.
void SetEstimator::add_reach_factors() {
  const auto relations_of = [&](TermId term) { return graph_.terms[term].relations; };
  const auto add_factors = [&](TermId partner, TermId key, const EquivalenceClass& next) {
    for (const TermId column : next.members) {
      const auto reached = within_reach(terms_[column], terms_[key], terms_[partner]);
      const auto other = reached && column != key
                             ? narrowest_in(next, graph_.all() - relations_of(column))
                             : std::nullopt;
      if (other) {
        const double lift =
            equality_selectivity(terms_[*other], *reached) / equality(*other, column);
        add_factor(
            {relations_of(partner) | relations_of(key) | relations_of(*other), logarithm(lift)});
      }
    }
  };
  for (const EquivalenceClass& equal : graph_.classes) {
    const TermId partner = *narrowest_in(equal, graph_.all());
    for (const TermId key : equal.members) {
      if (within_reach(terms_[key], terms_[key], terms_[partner])) {
        std::ranges::for_each(graph_.classes, std::bind_front(add_factors, partner, key));
      }
    }
  }
}

void SetEstimator::add_reductions() {
  reductions_.resize(relations_.size());
  for (const EquivalenceClass& equal : graph_.classes) {
    for (const TermId own : equal.members) {
      const size_t relation = graph_.terms[own].relations.lowest();
      for (const TermId other : equal.members) {
        const double share = other == own ? 1 : terms_[other].distinct * equality(own, other);
        if (share < kLeastReduction) {
          reductions_[relation].push_back({graph_.terms[other].relations.lowest(),
                                           std::max(share * relations_[relation].rows, 1.0)});
        }
      }
    }
  }
  for (std::vector<Reduction>& reductions : reductions_) {
    std::ranges::sort(reductions, {}, &Reduction::matching_rows);
  }
}

void SetEstimator::add_joins_and_conditions(FilterEstimator& filters) {
  // Conjuncts with the same needs are estimated together, since they may form a composite key.
  struct Pending {
    RelationSet needs;
    const NonInnerJoin* join = nullptr;
    ExprList predicates;
  };
  std::vector<Pending> pending;
  for (const NonInnerJoin& join : graph_.non_inner_joins) {
    pending.push_back({join.needs(), &join, join.join.predicates});
  }
  boost::unordered_flat_map<RelationSet, size_t> groups;
  for (const Condition& condition : graph_.conditions) {
    const auto [group, is_new] = groups.emplace(condition.needs, pending.size());
    if (is_new) {
      pending.push_back({condition.needs});
    }
    pending[group->second].predicates.push_back(condition.predicate);
  }
  // Each factor rests on those of the sets within its needs.
  std::ranges::sort(pending, {}, [](const Pending& one) {
    return std::pair(one.needs.size(), one.join == nullptr);
  });
  for (const auto& [needs, join, predicates] : pending) {
    const ColumnSet read = columns_of(predicates);
    if (join == nullptr) {
      add_factor({needs, logarithm(filters.selectivity(predicates, joined(needs, read)))});
      continue;
    }
    const RelationEstimate left = joined(join->left, read);
    const RelationEstimate right = joined(join->right, read);
    const JoinSize size = estimate_join_size(join->join, left, right, filters);
    add_factor({needs, logarithm(size.rows / left.rows) - set_logarithm(join->right)});
    paddings_.push_back({join, size});
  }
}

// Some columns of the set's join, as far as its factors are known.
RelationEstimate SetEstimator::joined(const RelationSet& set, const ColumnSet& columns) {
  RelationEstimate output{guess(set)};
  for (const size_t relation : set) {
    RelationEstimate part{relations_[relation].rows};
    copy_columns(relations_[relation], columns, part);
    part.thin(output.rows / part.rows);
    for (ColumnEstimate& column : part.columns) {
      for (const auto& [join, size] : paddings_) {
        if (set.contains_all(join->needs()) && join->needs().contains(relation)) {
          pad(column, join->left.contains(relation) ? size.left_padded : size.right_padded);
        }
      }
      output.columns.push_back(std::move(column));
    }
  }
  return output;
}

}  // namespace crosswind
