// An aggregate call as a formula, which is the same for the rows of a group and those of a frame.
//
// Most are made of accumulators: see expression/aggregate.h. Those that need their rows in order
// are window functions. Below a grouping, the window gives the result to each group's first row,
// and the grouping takes that one value. For `SELECT k, string_agg(x, '-' ORDER BY x) GROUP BY k`:
//
//   k  x       k  x  string_agg       k  any_value
//   1  b       1  a  a-b              1  a-b
//   2  c   >   1  b  NULL         >   2  c
//   1  a       2  c  c
#pragma once

#include <string_view>
#include <vector>

#include "sql/bind/operand.h"
#include "sql/bind/windowing.h"

namespace crosswind::sql {

// What an aggregate can ask of its rows.
class AggregateRows {
 public:
  virtual ~AggregateRows() = default;

  virtual ExprPtr accumulate(Accumulator accumulator, ExprPtr argument) = 0;
  virtual ExprPtr accumulate_distinct(Accumulator accumulator, const ExprPtr& argument);
  // The result of a window function over all the rows. With no keys, they come in their own order.
  virtual ExprPtr in_order(WindowKeys::Ordering order, Window::Output output) = 0;
  // True in one of all the rows that have the same values.
  virtual ExprPtr is_first_with(ExprList values) = 0;
  // An argument that has one value for all the rows.
  virtual ExprPtr common_value(const ExprPtr& value) = 0;
};

struct AggregateCall {
  std::string_view name;
  bool distinct = false;
  bool within_group = false;
  ExprPtr filter;  // May be null.
  // These are NULL in the rows that the filter rejects. With WITHIN GROUP, the key is the argument.
  Operands arguments;
  WindowKeys::Ordering order;
  ExprPtr fraction;  // Of a percentile.

  ExprPtr over(AggregateRows& rows) const;
};

struct AggregateSignature {
  enum class Order : uint8_t { Inside, WithinGroup, Either };

  std::string_view name;
  size_t arguments = 1;  // Without a percentile's fraction.
  Order order = Order::Inside;
};

const std::vector<AggregateSignature>& aggregate_signatures();
// Null if the name is no aggregate's.
const AggregateSignature* find_aggregate(std::string_view name);

bool reads_columns(const ExprPtr& expr);
// The value where the condition holds, and elsewhere NULL.
ExprPtr only_where(const ExprPtr& condition, const ExprPtr& value);

}  // namespace crosswind::sql
