// What is proven about the rows of a sub-plan, logical or physical: its columns, keys, functional
// dependencies and columns without NULLs. All of it follows from declarations, none from the data.
//
// Keys and dependencies count NULLs as equal, as GROUP BY does. They may mention columns that an
// Aggregate below has dropped, which then stand for those of one row of each group.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "plan/column_set.h"
#include "plan/nulls.h"
#include "plan/plan.h"

namespace crosswind {

// Rows that agree on `from` agree on `to`.
struct Dependency {
  ColumnSet from;
  ColumnSet to;
};

// In a correlated sub-plan these hold for each binding of its free columns.
struct Properties {
  ColumnSet not_null;
  // No two rows agree on it. Other keys follow from the dependencies: ask unique_on().
  std::optional<ColumnSet> key;
  std::vector<Dependency> dependencies;

  // The columns, and all that they determine.
  ColumnSet closure(ColumnSet columns) const;
  // Whether no two rows agree on the columns. On none: whether there is at most one row.
  bool unique_on(const ColumnSet& columns) const {
    return key && closure(columns).contains_all(*key);
  }
};

// Derives facts about nodes on demand, each once. It keeps the nodes that it has seen alive, and
// the references that it gives last as long as it does.
class PlanAnalysis {
 public:
  // The plan serves only to look up shared sub-plans, so it may change meanwhile.
  explicit PlanAnalysis(const Plan& plan) : plan_(plan) {}

  // The columns that the node passes on.
  const ColumnSet& outputs(const NodePtr& node) { return entry(node).outputs; }
  // The columns that the sub-plan reads but does not make: those of an enclosing dependent join.
  const ColumnSet& free_columns(const NodePtr& node) { return entry(node).free; }
  const Properties& properties(const NodePtr& node);

  // Whether the predicates let any one row of another input match at most one row of this one.
  bool matches_at_most_one(const NodePtr& input, const ExprList& predicates);

 private:
  struct Entry {
    NodePtr node;
    ColumnSet outputs;
    ColumnSet free;
    std::optional<Properties> properties;
  };

  Entry& entry(const NodePtr& node);

  const Plan& plan_;
  std::unordered_map<const Node*, Entry> entries_;
};

// The columns that the operator itself reads.
ColumnSet columns_read(const Operator& op);

// The scan's columns that have no NULLs whatever its predicates.
ColumnSet declared_not_null(const Scan& scan);

// Whether it is `a = b` or `a IS NOT DISTINCT FROM b`.
inline bool is_equality(const ExprPtr& expr) {
  return expr->kind == ExprKind::Compare &&
         (expr->comparison == Comparison::Equal || expr->comparison == Comparison::NotDistinct);
}

// The columns among `own` that the predicates equate with expressions that read none of `own`.
ColumnSet equated_columns(const ExprList& predicates, const ColumnSet& own);

}  // namespace crosswind
