// A kind of physical property: what it takes to feed a join, and what that leaves for the next.
#pragma once

#include "optimizer/cost/cost_model.h"

namespace crosswind {

class PhysicalProperties {
 public:
  virtual ~PhysicalProperties() = default;

  // Those that a plan for the set may give.
  virtual PropertySet offered(const RelationSet& set) = 0;
  // Appends the ways to feed the join. At least one takes any inputs. Of two that cost the same,
  // one that gives a property comes first.
  virtual void add_alternatives(const SizedJoin& join, const LocalJoin& way,
                                std::vector<Alternative>& found) = 0;
  virtual bool may_ascend_on(TermId /*term*/) const { return false; }
};

}  // namespace crosswind
