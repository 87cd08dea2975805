// Distribution as a physical property: on which join keys a set's rows may lie hashed, and what
// each way of bringing a join's inputs together needs, gives and costs.
//
// Say orders is segmented by its key, which lineitem is to be joined on later. Then the join of
// orders and customer on the customer key has these alternatives for each build side:
//
//   broadcast customer   needs orders hashed on the order key, and gives that
//   the cheapest way     needs nothing and gives nothing
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "optimizer/cost/network_cost.h"
#include "optimizer/cost/physical_properties.h"
#include "optimizer/distribute/distribution.h"
#include "optimizer/graph/join_keys.h"

namespace crosswind {

class Distributions : public PhysicalProperties {
 public:
  // `relations` says where the rows of each of the graph's relations lie by themselves.
  Distributions(const JoinGraph& graph, const SetEstimator& estimates, const CostModel& model,
                const std::vector<Placed>& relations, const NetworkCost& network);

  PropertySet offered(const RelationSet& set) override;
  void add_alternatives(const SizedJoin& join, const LocalJoin& way,
                        std::vector<Alternative>& found) override;

  // The position of the step's key by which it gives the property when it hashes.
  size_t key_for(Property property, const JoinStep& step) const;

 private:
  using Key = JoinKeys::Key;

  struct Hashed {
    std::vector<Key> keys;
    uint32_t shards = 1;
    RelationSet lying;         // The relations that have the property by themselves.
    bool enforceable = false;  // A join may hash both its inputs so.
  };
  // What all plans for a set have in common.
  struct Facts {
    Spread spread = Spread::Copied;
    PropertySet attainable;
    PropertySet useful;  // To a join with some other relation.
  };
  struct Meeting;

  Property property_count() const { return static_cast<Property>(properties_.size()); }
  void add_hashing_of(size_t relation, const Hashing& hashing);
  Hashed* hashed_on(const std::vector<Key>& keys, uint32_t shards);
  Facts facts(const RelationSet& set);
  bool is_hashable(const JoinStep::Key& key) const;
  double add_broadcast(const Meeting& meeting, Side copied, std::vector<Alternative>& found) const;
  double add_hashes(const Meeting& meeting, std::vector<Alternative>& found) const;

  const JoinGraph& graph_;
  NetworkCost network_;
  const CostModel& model_;
  JoinKeys keys_;
  std::vector<Hashed> properties_;  // By property.
  RelationSet divided_;
  RelationSet single_;
  boost::unordered_flat_map<RelationSet, Facts> facts_;
};

}  // namespace crosswind
