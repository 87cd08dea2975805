#include "optimizer/cost/distributions.h"

#include <algorithm>

#include "optimizer/cost/orders.h"
#include "optimizer/sideways/legality.h"
#include "plan/workers.h"

namespace crosswind {

// The two inputs of a join, left and right, before anything moves.
struct Distributions::Meeting {
  struct Input {
    Facts facts;
    Traffic traffic;
  };

  const Input& operator[](Side side) const { return inputs[input_of(side)]; }

  const JoinStep& step;
  const LocalJoin& join;
  std::array<Input, 2> inputs;
  PropertySet useful;  // Of its output.
};

Distributions::Distributions(const JoinGraph& graph, const SetEstimator& estimates,
                             const CostModel& model, const std::vector<Placed>& relations,
                             const NetworkCost& network)
    : graph_(graph), network_(network), model_(model), keys_(graph), properties_(1) {
  for (const size_t relation : model.is_time() ? graph.all() : RelationSet()) {
    const Spread spread = relations[relation].spread();
    divided_ |= spread == Spread::Divided ? RelationSet::of(relation) : RelationSet();
    single_ |= spread == Spread::Single ? RelationSet::of(relation) : RelationSet();
    add_hashing_of(relation, relations[relation].hashing);
  }
  // It takes a third relation for one join to leave its rows as another needs them.
  for (TermId term = 0; term < graph.terms.size(); ++term) {
    if (keys_.readers(keys_.of(term)).size() > 2 &&
        network.spreads_evenly(estimates.term(term).distinct)) {
      if (Hashed* hashed = hashed_on({keys_.of(term)}, 1)) {
        hashed->enforceable = true;
      }
    }
  }
}

void Distributions::add_hashing_of(size_t relation, const Hashing& hashing) {
  std::vector<Key> keys;
  for (const ExprList& equal : hashing.keys) {
    const auto term = std::ranges::find_if(
        graph_.terms, [&](const Term& one) { return is_among(one.expression, equal); });
    if (term == graph_.terms.end()) {
      return;
    }
    keys.push_back(keys_.of(term - graph_.terms.begin()));
  }
  if (Hashed* hashed = keys.empty() ? nullptr : hashed_on(keys, hashing.shards)) {
    hashed->lying |= RelationSet::of(relation);
  }
}

// Makes the property on first use. Null if there are too many.
Distributions::Hashed* Distributions::hashed_on(const std::vector<Key>& keys, uint32_t shards) {
  const auto found = std::ranges::find_if(
      properties_, [&](const Hashed& one) { return one.keys == keys && one.shards == shards; });
  return found != properties_.end()             ? &*found
         : properties_.size() < kMostProperties ? &properties_.emplace_back(Hashed{keys, shards})
                                                : nullptr;
}

Distributions::Facts Distributions::facts(const RelationSet& set) {
  const auto [entry, is_new] = facts_.try_emplace(set);
  Facts& facts = entry->second;
  if (!is_new) {
    return facts;
  }
  facts.spread = set.intersects(divided_)  ? Spread::Divided
                 : set.intersects(single_) ? Spread::Single
                                           : Spread::Copied;
  for (Property property = 1; property < property_count(); ++property) {
    const auto& [keys, shards, lying, enforceable] = properties_[property];
    facts.attainable[property] =
        set.intersects(lying) || (enforceable && facts.spread == Spread::Divided &&
                                  (set & keys_.readers(keys[0])).size() > 1);
    facts.useful[property] =
        std::ranges::none_of(keys, [&](Key key) { return set.contains_all(keys_.readers(key)); });
  }
  return facts;
}

bool Distributions::is_hashable(const JoinStep::Key& key) const {
  return hash_alike(graph_.terms[key.left].expression->type,
                    graph_.terms[key.right].expression->type);
}

size_t Distributions::key_for(Property property, const JoinStep& step) const {
  const auto found = std::ranges::find_if(step.keys, [&](const JoinStep::Key& key) {
    return keys_.of(key.left) == properties_[property].keys[0] && is_hashable(key);
  });
  return found - step.keys.begin();
}

PropertySet Distributions::offered(const RelationSet& set) {
  const Facts known = facts(set);
  return known.spread == Spread::Divided ? known.attainable & known.useful : PropertySet();
}

void Distributions::add_alternatives(const SizedJoin& sized, const LocalJoin& way,
                                     std::vector<Alternative>& found) {
  const JoinStep& step = sized.step;
  LocalJoin join = way;
  join.cost +=
      sorting_cost(model_, sized, way, Side::Left) + sorting_cost(model_, sized, way, Side::Right);
  const Facts joined = facts(step.left | step.right);
  if (joined.spread != Spread::Divided) {
    found.push_back({{join.technique}, join.cost});
    return;
  }
  Meeting meeting{
      step,
      join,
      {{{facts(step.left), {sized.left.rows, sized.left.width}},
        {facts(step.right), {sized.right.rows, sized.right.width}}}},
      step.kind() == JoinKind::Full ? PropertySet() : joined.attainable & joined.useful};

  double least = network_.idle_for(sized.output.rows);
  for (const auto& [facts, traffic] : meeting.inputs) {
    least += facts.spread == Spread::Divided ? network_.gather(traffic) : 0;
  }
  least = std::min({least, add_broadcast(meeting, Side::Left, found),
                    add_broadcast(meeting, Side::Right, found), add_hashes(meeting, found)});
  found.push_back({{join.technique}, join.cost + least});
}

// The other input stays, and so keeps any property. Gives the cost of moving.
double Distributions::add_broadcast(const Meeting& meeting, Side copied,
                                    std::vector<Alternative>& found) const {
  const Facts& staying = meeting[other(copied)].facts;
  if (!may_be_copied(meeting.step.kind(), copied) || staying.spread != Spread::Divided) {
    return kInfiniteCost;
  }
  const bool moves = meeting[copied].facts.spread != Spread::Copied;
  const bool is_built = copied == meeting.join.technique.build;
  const double cost = moves ? network_.broadcast(meeting[copied].traffic) : 0;
  const PropertySet kept = is_built || !moves ? staying.attainable & meeting.useful : PropertySet();
  for (Property property = 1; property < property_count(); ++property) {
    if (kept[property]) {
      Method method{meeting.join.technique};
      method.needs(other(copied)) = method.gives = property;
      method.movement = is_built ? Movement::Kind::BroadcastBuild : Movement::Kind::Open;
      found.push_back({method, meeting.join.cost + cost});
    }
  }
  return cost;
}

// Each input has the property, or gets it from an exchange after the join's filters. Gives the cost
// of moving both.
double Distributions::add_hashes(const Meeting& meeting, std::vector<Alternative>& found) const {
  boost::container::small_vector<Key, 4> keys;
  for (const JoinStep::Key& key : meeting.step.keys) {
    if (meeting.join.technique.algorithm != JoinAlgorithm::NestedLoops && is_hashable(key)) {
      keys.push_back(keys_.of(key.left));
    }
  }
  const auto enforcer = [&](Side side) {
    const auto& [facts, traffic] = meeting[side];
    return facts.spread == Spread::Copied
               ? 0
               : network_.hash({traffic.rows * meeting.join.passing_of(side), traffic.width});
  };
  const double left = enforcer(Side::Left);
  const double right = enforcer(Side::Right);
  for (Property property = 1; property < property_count(); ++property) {
    const Hashed& hashed = properties_[property];
    if (!std::ranges::all_of(hashed.keys, [&](Key key) { return std::ranges::count(keys, key); })) {
      continue;
    }
    const Property gives = meeting.useful[property] ? property : kNoProperty;
    const auto add_if = [&](bool possible, Property of_left, Property of_right, double cost) {
      if (possible) {
        found.push_back({{meeting.join.technique, of_left, of_right, gives, Movement::Kind::Hash},
                         meeting.join.cost + cost});
      }
    };
    const bool left_may = meeting[Side::Left].facts.attainable[property];
    const bool right_may = meeting[Side::Right].facts.attainable[property];
    add_if(left_may && right_may, property, property, 0);
    add_if(left_may, property, kNoProperty, right);
    add_if(right_may, kNoProperty, property, left);
    add_if(hashed.enforceable && gives != kNoProperty, kNoProperty, kNoProperty, left + right);
  }
  return keys.empty() ? kInfiniteCost : left + right;
}

}  // namespace crosswind
