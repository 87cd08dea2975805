// Changes to a finished physical plan that keep its answer right. What had to be done is added to
// `notes`. A bool says whether the plan's shape changed, which voids where its exchanges are.
#pragma once

#include <unordered_map>

#include "core/query_context.h"
#include "plan/plan.h"

namespace crosswind::replay {

using Notes = std::vector<std::string>;

// What may be edited in an operator.
struct Choices {
  size_t id = 0;
  Estimate estimate;
  std::optional<Side> build;  // Just if it is a join.
};

// A join that changes sides loses the filters that it made.
bool apply_choices(Plan& plan, const std::unordered_map<NodePtr, Choices>& choices, Notes& notes);

// `answered` are groupings whose one row the plan holds as Values. Each is answered from the
// statistics of today, or else put back to be computed.
bool answer_again(Plan& plan, const std::vector<NodePtr>& answered, QueryContext& context,
                  Notes& notes);

// Takes out all exchanges, and places new ones if there are any workers.
void redistribute(Plan& plan, uint32_t workers, QueryContext& context);

// To follow the others: a flipped join or an exchange may have taken away what one needs.
void drop_impossible_group_joins(Plan& plan, Notes& notes);

}  // namespace crosswind::replay
