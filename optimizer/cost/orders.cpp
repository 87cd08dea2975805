#include "optimizer/cost/orders.h"

#include <map>

#include "optimizer/graph/join_keys.h"
#include "optimizer/sideways/legality.h"
#include "plan/ordering.h"

namespace crosswind {

Orders::Orders(const JoinGraph& graph, const CostModel& model, const ColumnSet& wanted)
    : model_(model), by_term_(graph.terms.size(), kNoProperty) {
  if (!model.is_time()) {
    return;
  }
  const JoinKeys keys(graph);
  std::vector<ColumnSet> ascending;
  for (const Relation& relation : graph.relations) {
    ascending.push_back(ascending_columns(*relation.node));
  }
  std::map<JoinKeys::Key, Order> by_key;
  ColumnSet joined_on;
  for (TermId term = 0; term < graph.terms.size(); ++term) {
    const auto& [expression, relations] = graph.terms[term];
    if (expression->kind == ExprKind::Column) {
      joined_on.insert(expression->column);
      if (ascending[relations.lowest()].contains(expression->column)) {
        by_key[keys.of(term)].lying |= relations;
      }
    }
  }
  std::map<JoinKeys::Key, Property> properties;
  for (const auto& [key, order] : by_key) {
    if (orders_.size() < kMostProperties) {
      properties[key] = orders_.size();
      orders_.push_back({order.lying, keys.readers(key)});
    }
  }
  for (TermId term = 0; term < graph.terms.size(); ++term) {
    if (const auto found = properties.find(keys.of(term)); found != properties.end()) {
      by_term_[term] = found->second;
      orders_[found->second].wanted |=
          columns_of(graph.terms[term].expression).intersects(wanted) &&
          graph.terms[term].expression->kind == ExprKind::Column;
    }
  }
  for (const size_t relation : graph.all()) {
    if ((ascending[relation] - joined_on).intersects(wanted) && orders_.size() < kMostProperties) {
      orders_.push_back({.lying = RelationSet::of(relation), .wanted = true});
    }
  }
}

Orders::Facts Orders::facts(const RelationSet& set) {
  if (orders_.size() == 1) {
    return {};
  }
  const auto [entry, is_new] = facts_.try_emplace(set);
  for (size_t property = 1; is_new && property < orders_.size(); ++property) {
    const auto& [lying, readers, wanted] = orders_[property];
    entry->second.attainable[property] = set.intersects(lying);
    entry->second.useful[property] = wanted || !set.contains_all(readers);
  }
  return entry->second;
}

PropertySet Orders::offered(const RelationSet& set) {
  const Facts known = facts(set);
  return known.attainable & known.useful;
}

void Orders::add_alternatives(const SizedJoin& join, const LocalJoin& way,
                              std::vector<Alternative>& found) {
  const JoinStep& step = join.step;
  const Side probe = other(way.technique.build);
  const PropertySet kept = keeps_probe_order(step.kind(), way.technique.build)
                               ? offered(step.left | step.right)
                               : PropertySet();
  if (way.technique.algorithm == JoinAlgorithm::Merge) {
    add_merges(join, way, kept, found);
    return;
  }
  if (kept.any()) {
    for_each_property(kept & facts(step.input(probe)).attainable, [&](Property property) {
      Method method{way.technique};
      method.needs(probe) = method.gives = property;
      found.push_back({method, way.cost});
    });
  }
  found.push_back({{way.technique}, way.cost});
}

void Orders::add_merges(const SizedJoin& join, const LocalJoin& way, const PropertySet& kept,
                        std::vector<Alternative>& found) {
  const Property order = by_term_[join.step.keys[way.technique.key].left];
  const Property gives = kept[order] ? order : kNoProperty;
  const auto add_if = [&](bool possible, Property of_left, Property of_right, double cost) {
    if (possible) {
      found.push_back({{way.technique, of_left, of_right, gives}, way.cost + cost});
    }
  };
  const bool left_may = order != kNoProperty && facts(join.step.left).attainable[order];
  const bool right_may = order != kNoProperty && facts(join.step.right).attainable[order];
  const double left = sorting_cost(model_, join, way, Side::Left);
  const double right = sorting_cost(model_, join, way, Side::Right);
  add_if(left_may && right_may, order, order, 0);
  add_if(left_may, order, kNoProperty, right);
  add_if(right_may, kNoProperty, order, left);
  add_if(true, kNoProperty, kNoProperty, left + right);
}

double sorting_cost(const CostModel& model, const SizedJoin& join, const LocalJoin& way,
                    Side side) {
  const JoinFlow& input = join.input(side);
  return way.technique.algorithm != JoinAlgorithm::Merge || !model.is_time()
             ? 0
             : model.sort(input.rows * way.passing_of(side), input.width);
}

}  // namespace crosswind
