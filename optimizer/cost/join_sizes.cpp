#include "optimizer/cost/join_sizes.h"

#include <algorithm>

#include "optimizer/cost/network_cost.h"
#include "optimizer/sideways/legality.h"

namespace crosswind {
namespace {

void add_work(const Node& node, JoinSizes::InnerWork& work) {
  if (const auto* scan = node.as<Scan>()) {
    work.scanned_cells += node.estimate.rows * static_cast<double>(scan->columns.size());
  }
  for (const NodePtr& input : node.inputs) {
    work.grouped_rows += node.as<Aggregate>() != nullptr ? input->estimate.rows : 0;
    work.probed_rows += node.as<PhysicalJoin>() != nullptr ? input->estimate.rows : 0;
    add_work(*input, work);
  }
}

}  // namespace

JoinSizes::JoinSizes(const JoinGraph& graph, SetEstimator& estimates, const ColumnSet& read_above,
                     bool counts_on_filters)
    : graph(graph),
      estimates(estimates),
      filterable_(graph.terms.size(), counts_on_filters ? std::nullopt : std::optional(false)) {
  for (const size_t relation : graph.all()) {
    double words = 0;
    for (const ColumnEstimate& column : estimates.relation(relation).columns) {
      words += read_above.contains(column.column.id) ? words_of(column.column.type) : 0;
    }
    carried_widths_.push_back(words);
    add_work(*graph.relations[relation].node, inner_work_.emplace_back());
  }
}

double JoinSizes::rows(const RelationSet& set) const {
  const double all = estimates.rows(set);
  return set == grouping_.set ? all : share_left(set, all);
}

bool JoinSizes::is_filterable(TermId term) {
  std::optional<bool>& known = filterable_[term];
  if (!known) {
    const auto& [expression, relations] = graph.terms[term];
    known = expression->type.stored_as_integer() &&
            !filter_targets(graph.relations[relations.lowest()].node, {expression}).empty();
  }
  return *known;
}

JoinFlow JoinSizes::flow(const RelationSet& set, bool grouped) {
  auto known = flows_.find(set);
  if (known == flows_.end()) {
    JoinFlow flow{
        .ungrouped_rows = estimates.rows(set), .width = width(set), .largest = set.lowest()};
    for (const size_t relation : set) {
      flow.relation_rows += estimates.relation(relation).rows;
      if (estimates.relation(relation).rows > estimates.relation(flow.largest).rows) {
        flow.largest = relation;
      }
    }
    known = flows_.emplace(set, flow).first;
  }
  JoinFlow flow = known->second;
  flow.rows = grouped ? share_left(set, flow.ungrouped_rows) : flow.ungrouped_rows;
  return flow;
}

double JoinSizes::share_left(const RelationSet& set, double rows) const {
  return grouping_.share < 1 && set.contains_all(grouping_.set)
             ? std::max(rows * grouping_.share, std::min(rows, 1.0))
             : rows;
}

// The columns for the top, and one for each comparison that is still to come.
double JoinSizes::width(const RelationSet& set) const {
  const auto pending = [&](const RelationSet& needs) {
    return set.intersects(needs) && !set.contains_all(needs) ? 1 : 0;
  };
  double words = 0;
  for (const size_t relation : set) {
    words += carried_widths_[relation];
  }
  for (const EquivalenceClass& equal : graph.classes) {
    words += pending(equal.relations);
  }
  for (const Condition& condition : graph.conditions) {
    words += pending(condition.needs);
  }
  for (const NonInnerJoin& join : graph.non_inner_joins) {
    words += pending(join.needs()) * static_cast<double>(join.conditions.size());
  }
  return words;
}

}  // namespace crosswind
