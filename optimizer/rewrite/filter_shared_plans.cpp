// Spares a shared sub-plan the rows that none of its readers wants. If one reads `year = 2001 AND
// kind = 'web'` and the other `year = 2002`, it gets `year IN (2001, 2002)`. The readers keep their
// filters. Each column is taken by itself, so that each condition can sink to its own scan.
#include <algorithm>
#include <map>

#include "optimizer/rewrite/expressions.h"
#include "optimizer/rewrite/pushdown.h"
#include "optimizer/rewrite/rewrites.h"
#include "optimizer/rewrite/shared_plans.h"

namespace crosswind::rewrite {
namespace {

// What one reader asks of each column of the sub-plan, as conjuncts over that column.
using Demand = std::map<ColumnId, ExprList>;

Demand demand_of(const SharedReader& reader) {
  Demand demand;
  for (const ExprPtr& predicate : reader.predicates) {
    const ColumnSet read = columns_of(predicate);
    if (read.size() != 1 || can_fail(predicate)) {
      continue;
    }
    for (const SharedScan::Output& output : reader.scan->columns) {
      if (read.contains(output.column.id)) {
        demand[output.source].push_back(replace_columns(predicate, [&](ColumnRef column) {
          return make_column({output.source, column.type});
        }));
      }
    }
  }
  return demand;
}

ExprList implied_by_each(const std::vector<SharedReader>& readers) {
  std::vector<Demand> demands;
  std::ranges::transform(readers, std::back_inserter(demands), demand_of);
  ExprList predicates;
  for (const auto& [column, conjuncts] : demands.front()) {
    ExprList alternatives;
    for (const Demand& demand : demands) {
      if (const auto found = demand.find(column); found != demand.end()) {
        alternatives.push_back(make_and(found->second));
      }
    }
    if (alternatives.size() == demands.size()) {
      remove_duplicates(alternatives);
      predicates.push_back(make_or(std::move(alternatives)));
    }
  }
  return simplify_predicates(predicates);
}

}  // namespace

// What sinks to a SharedScan within a sub-plan is passed on in turn.
void filter_shared_plans(Context& context) {
  const std::vector<NodePtr>& shared = context.plan.shared;
  std::vector<std::vector<SharedReader>> readers(shared.size());
  rewrite_readers_first(context.plan, [&](const NodePtr& root) {
    NodePtr result = root;
    const size_t index = std::ranges::find(shared, root) - shared.begin();
    if (index < shared.size() && !readers[index].empty()) {
      result = filtered(root, implied_by_each(readers[index]), context.analysis);
    }
    collect_readers(result, readers);
    return result;
  });
}

}  // namespace crosswind::rewrite
