// Sort order as a physical property: the interesting orders of Selinger and others (1979).
//
// An order is interesting if some relation has it, and a later merge join or the grouping above
// could use it. Say lineitem ascends on its order key, and is first joined with part:
//
//   hash join, building part       needs nothing and gives nothing
//   the same                       needs lineitem in that order, and gives it
//   merge join on the part key     needs each input in that order, or else sorts it
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "optimizer/cost/physical_properties.h"

namespace crosswind {

class Orders : public PhysicalProperties {
 public:
  // Rows that ascend on one of `wanted` are of use above the joins. No order is interesting to a
  // model that does not count time.
  Orders(const JoinGraph& graph, const CostModel& model, const ColumnSet& wanted = {});

  PropertySet offered(const RelationSet& set) override;
  void add_alternatives(const SizedJoin& join, const LocalJoin& way,
                        std::vector<Alternative>& found) override;
  bool may_ascend_on(TermId term) const override { return by_term_[term] != kNoProperty; }

 private:
  struct Order {
    RelationSet lying;    // The relations that have it by themselves.
    RelationSet readers;  // Those that are joined on it.
    bool wanted = false;
  };
  struct Facts {
    PropertySet attainable;
    PropertySet useful;
  };

  Facts facts(const RelationSet& set);
  void add_merges(const SizedJoin& join, const LocalJoin& way, const PropertySet& kept,
                  std::vector<Alternative>& found);

  const CostModel& model_;
  std::vector<Order> orders_{1};  // By property.
  std::vector<Property> by_term_;
  boost::unordered_flat_map<RelationSet, Facts> facts_;
};

// Of the sort that a merge join needs of one input.
double sorting_cost(const CostModel& model, const SizedJoin& join, const LocalJoin& way, Side side);

}  // namespace crosswind
