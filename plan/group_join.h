// Group-join (Moerkotte and Neumann 2011, "Accelerating Queries with Group-By and Join by
// Groupjoin"): a grouping whose groups are the rows that the join below it builds.
//
//   select c.id, c.name, sum(o.price) from customer c join orders o on o.customer = c.id
//   group by c.id, c.name
//
// If the customers are built, an order that has found its customer has found its group as well. So
// the sum is kept under that row's number, and the id and name are read from the row afterwards.
#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "plan/properties.h"

namespace crosswind {

// Whether it is a Filter, Map or Fetch, which may lie between the join and the grouping.
bool works_row_by_row(const Node& node);

// Why the Aggregate cannot be a group-join; nothing if it can. Only declared keys count.
std::optional<std::string_view> obstacle_to_group_join(const Node& grouping,
                                                       PlanAnalysis& analysis);

// The parts of an Aggregate that has no such obstacle.
struct GroupJoinParts {
  explicit GroupJoinParts(const Node& grouping);

  const Node& join;
  const Node& built;
  // Those of the grouping's columns that are a column of the built row, and which.
  std::map<ColumnId, ColumnId> from_built_row;
  // The others. A key among them is accumulated as any of its values.
  std::vector<Aggregate::Output> accumulated;
};

}  // namespace crosswind
