#include "optimizer/hints/demands.h"

#include <algorithm>

#include "optimizer/hints/refusal.h"

namespace crosswind::hints {
namespace {

using Meaning = Outline::Meaning;

bool agree(const Hint& a, const Hint& b) { return a.demand == b.demand; }

// Takes note of the hint, unless an earlier one says something else of the same thing.
void assign(const Hint*& slot, const Hint& hint) {
  if (slot != nullptr && !agree(*slot, hint)) {
    refuse_both(hint, *slot);
  }
  slot = &hint;
}

template <class Demand, class Key>
Demand& entry_for(const Key& key, Key Demand::* field, std::vector<Demand>& demands) {
  const auto found = std::ranges::find(demands, key, field);
  return found != demands.end() ? *found : demands.emplace_back(Demand{key});
}

class Placing {
 public:
  Placing(const Hint& hint, const Outline& outline, Demands& demands)
      : hint_(hint), outline_(outline), demands_(demands) {}

  void operator()(Hint::Leading) { add_tree(hint_.relations); }

  void operator()(Hint::Build) {
    const std::vector<Meaning> names = meanings();
    const Leaves leaves = union_of(names);
    std::vector<Place> places = outline_.places_of(leaves);
    std::erase_if(places, [&](const Place& place) {
      return place.set.size() == outline_.graphs()[place.graph].names.size();
    });
    if (places.empty()) {
      const bool is_placed = names.size() == 1 || !outline_.places_of(leaves).empty();
      refuse(hint_, "{}",
             is_placed ? "no join has that as one of its two inputs"
                       : outline_.why_not_joined(leaves));
    }
    subtree(names.size() == 1 ? place_of(names[0], places) : places.front()).built = &hint_;
  }

  void operator()(JoinAlgorithm) { assign(add_join(meanings()).algorithm, hint_); }

  void operator()(const Hint::Filters&) {
    const std::vector<Meaning> names = meanings();
    if (union_of(names).count() == 1) {
      refuse(hint_, "it needs two relations or more and then a strategy, as in Filters(a b bloom)");
    }
    assign(add_join(names).filters, hint_);
  }

  void operator()(GroupingAlgorithm) {
    assign(entry_for(union_of(meanings()), &LeafDemand::leaves, demands_.groupings).hint, hint_);
  }

  void operator()(Hint::Rows) {
    const std::vector<Meaning> names = meanings();
    const Leaves leaves = union_of(names);
    const std::vector<Place> places = outline_.places_of(leaves);
    if (names.size() == 1 && names[0].is_leaf && !names[0].relation) {
      assign(entry_for(leaves, &LeafDemand::leaves, demands_.leaf_rows).hint, hint_);
      return;
    }
    if (names.size() == 1 && places.empty()) {
      refuse(hint_, "no join has that subquery as an input, so nothing is estimated from its rows");
    }
    const Place place = names.size() == 1 ? place_of(names[0], places) : join_of(leaves);
    refuse_hidden_leaves(names, place);
    assign(entry_for(place.set, &RowCount::set, demands_.graphs[place.graph].rows).hint, hint_);
  }

 private:
  std::vector<Meaning> meanings() const {
    std::vector<Meaning> meanings;
    for (const Hint::Argument& name : hint_.relations.parts) {
      meanings.push_back(outline_.meaning_of(name, hint_));
    }
    return meanings;
  }

  Leaves union_of(const std::vector<Meaning>& parts) const {
    Leaves leaves(parts[0].leaves.size());
    for (const Meaning& part : parts) {
      if (leaves.intersects(part.leaves)) {
        refuse(hint_, "it names both a subquery and a part of that");
      }
      leaves |= part.leaves;
    }
    return leaves;
  }

  // A subquery means its result, and a table its own rows.
  static Place place_of(const Meaning& name, const std::vector<Place>& places) {
    return name.relation.value_or(name.is_leaf ? places.front() : places.back());
  }

  Place join_of(const Leaves& leaves) const {
    for (const Place& place : outline_.places_of(leaves)) {
      if (place.set.size() > 1) {
        return place;
      }
    }
    refuse(hint_, "{}", outline_.why_not_joined(leaves));
  }

  // In a tree a table may stand for its groups, but its rows are not theirs.
  void refuse_hidden_leaves(const std::vector<Meaning>& names, const Place& place) const {
    const Outline::Graph& graph = outline_.graphs()[place.graph];
    for (const Meaning& name : names) {
      const size_t relation = graph.relations_with(name.leaves).lowest();
      if (name.is_leaf && !graph.is_plain[relation]) {
        refuse(hint_, "what is joined there is not that table but the result of {0}; name it {0}",
               graph.names[relation]);
      }
    }
  }

  Leaves add_tree(const Hint::Argument& tree) {
    if (tree.is_name()) {
      return outline_.meaning_of(tree, hint_).leaves;
    }
    Leaves joined = add_tree(tree.parts[0]);
    for (const Hint::Argument& part : std::span(tree.parts).subspan(1)) {
      const std::vector<Meaning> inputs{{joined}, {add_tree(part)}};
      add_join(inputs);
      joined |= inputs[1].leaves;
    }
    return joined;
  }

  // A subquery whose tables are in the same graph as the others' is joined as a whole.
  Subtree& add_join(const std::vector<Meaning>& parts) {
    const Place place = join_of(union_of(parts));
    const Outline::Graph& graph = outline_.graphs()[place.graph];
    for (const Meaning& part : parts) {
      const RelationSet set = graph.relations_with(part.leaves);
      if (set.size() > 1) {
        subtree({place.graph, set});
      }
    }
    return subtree(place);
  }

  Subtree& subtree(const Place& place) {
    std::vector<Subtree>& subtrees = demands_.graphs[place.graph].subtrees;
    for (const Subtree& other : subtrees) {
      if (other.set.intersects(place.set) && !other.set.contains_all(place.set) &&
          !place.set.contains_all(other.set)) {
        const Outline::Graph& graph = outline_.graphs()[place.graph];
        refuse(hint_, "it contradicts {}: no tree has both {} and {} as sub-trees",
               other.hint->text, graph.names_of(place.set), graph.names_of(other.set));
      }
    }
    Subtree& found = entry_for(place.set, &Subtree::set, subtrees);
    found.hint = found.hint != nullptr ? found.hint : &hint_;
    return found;
  }

  const Hint& hint_;
  const Outline& outline_;
  Demands& demands_;
};

}  // namespace

// Filters need keys, so a join that is to make some may not be left to nested loops.
Directive Subtree::directive() const {
  Directive directive{set, built != nullptr};
  if (algorithm != nullptr) {
    directive.algorithm = *algorithm->as<JoinAlgorithm>();
  } else if (filters != nullptr && filters->as<Hint::Filters>()->wants_some()) {
    directive.algorithm = JoinAlgorithm::Hash;
  }
  return directive;
}

void refuse_both(const Hint& hint, const Hint& earlier) {
  refuse(hint, "it contradicts {}", earlier.text);
}

Demands place_hints(std::span<const Hint> hints, const Outline& outline) {
  Demands demands{std::vector<GraphDemands>(outline.graphs().size())};
  for (const Hint& hint : hints) {
    std::visit(Placing(hint, outline, demands), hint.demand);
  }
  const auto size = [](const auto& demand) { return demand.set.size(); };
  for (GraphDemands& graph : demands.graphs) {
    std::ranges::stable_sort(graph.subtrees, {}, size);
    std::ranges::stable_sort(graph.rows, {}, size);
  }
  return demands;
}

}  // namespace crosswind::hints
