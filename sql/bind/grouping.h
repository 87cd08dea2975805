// The keys and accumulators of one SELECT.
//
// The select list, HAVING and ORDER BY are first bound over the ungrouped rows, with each aggregate
// call turned into a formula over accumulator columns. Then lift() replaces each key expression by
// its column. For `SELECT a + 1, avg(b) GROUP BY a + 1`:
//
//   bound:   a + 1, sum / count         lifted:   key, sum / count
//
// An ungrouped column that is left over after that is an error.
#pragma once

#include <vector>

#include "sql/bind/aggregate_call.h"
#include "sql/bind/grouping_sets.h"
#include "sql/bind/scope.h"

namespace crosswind::sql {

class Grouping final : public AggregateRows {
 public:
  Grouping(PlanBuilder& builder, NodePtr input)
      : builder_(builder), input_(std::move(input)), windows_(builder) {}

  void add_key(ExprPtr expression, std::string_view name);
  // Follows the last key. The sets number the keys as they were added.
  void set_sets(const ast::GroupingSets& sets);
  // GROUPING(): a bit for each argument, which is 1 in the groups of sets that lack that key.
  ExprPtr mask_of(const Operands& arguments);
  // For subqueries in keys and arguments, which are joined before grouping.
  std::vector<Subquery>& subqueries() { return subqueries_; }

  // Identical accumulators are merged.
  ExprPtr accumulate(Accumulator accumulator, ExprPtr argument) override;
  ExprPtr accumulate_distinct(Accumulator accumulator, const ExprPtr& argument) override;
  ExprPtr in_order(WindowKeys::Ordering order, Window::Output output) override;
  ExprPtr is_first_with(ExprList values) override;
  ExprPtr common_value(const ExprPtr& value) override;

  // Groups the input, and rewrites `expressions` and the scope's subqueries to read the groups.
  NodePtr apply(Scope& scope, const std::vector<ExprPtr*>& expressions);

 private:
  struct Key {
    ExprPtr expression;
    std::string_view name;
    std::vector<bool> in_set;
    ColumnRef column;
  };

  ExprPtr add_output(Accumulator accumulator, ExprPtr argument, bool distinct);
  NodePtr group_after_windows(NodePtr input);
  void make_key_columns(Projection& projection);
  NodePtr lift(const NodePtr& subquery);
  ExprPtr lift(const ExprPtr& expr, const Scope& scope);
  bool only_resembles_key(const ExprPtr& expr) const;
  void require_grouped(const ColumnUse& use);
  bool covers_primary_key(const Scan& scan) const;

  PlanBuilder& builder_;
  NodePtr input_;
  std::vector<Key> keys_;
  GroupingSets sets_;
  Aggregate aggregate_;  // With the keys that all sets have.
  Windowing windows_;    // Over the rows of each group, for the aggregates that need an order.
  Map common_values_;
  std::vector<Subquery> subqueries_;
};

}  // namespace crosswind::sql
