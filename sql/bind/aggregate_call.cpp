#include "sql/bind/aggregate_call.h"

#include <algorithm>

namespace crosswind::sql {
namespace {

using enum WindowFunction;
using enum AggregateSignature::Order;

ExprPtr true_constant() { return make_constant(Value::boolean(true)); }

ExprList expressions_of(const Operands& operands) {
  ExprList expressions;
  for (const Operand& operand : operands) {
    expressions.push_back(operand.expr);
  }
  return expressions;
}

// The first argument, which with DISTINCT is NULL in the rows that repeat an earlier one.
ExprPtr counted_value(const AggregateCall& call, AggregateRows& rows) {
  const ExprPtr& value = call.arguments[0].expr;
  return call.distinct ? only_where(rows.is_first_with(expressions_of(call.arguments)), value)
                       : value;
}

[[noreturn]] void fail_type(const Operand& operand, std::string_view expected) {
  fail_binding(operand.position, "expected {}, not {}", expected, operand.type().to_string());
}

Window::Output output_of(WindowFunction function, ExprList arguments) {
  const Type type = arguments[0]->type;
  return {{.type = type}, function, std::move(arguments)};
}

ExprPtr string_agg(const AggregateCall& call, AggregateRows& rows) {
  for (const Operand& argument : call.arguments) {
    if (argument.type() != kVarchar) {
      fail_type(argument, "a VARCHAR");
    }
  }
  WindowKeys::Ordering order = call.order;
  // PostgreSQL sorts to find the distinct values, and people rely on it.
  if (call.distinct && order.empty()) {
    order = {{call.arguments[0].expr}, {call.arguments[1].expr}};
  }
  return rows.in_order(std::move(order),
                       output_of(StringAgg, {counted_value(call, rows), call.arguments[1].expr}));
}

template <WindowFunction Function>
ExprPtr of_bits(const AggregateCall& call, AggregateRows& rows) {
  if (!call.arguments[0].type().is_integer()) {
    fail_type(call.arguments[0], "an integer");
  }
  const ExprPtr value = Function == BitXor ? counted_value(call, rows) : call.arguments[0].expr;
  return rows.in_order({}, output_of(Function, {value}));
}

// The first or last row counts even if its value is NULL.
template <WindowFunction End>
ExprPtr at_end(const AggregateCall& call, AggregateRows& rows) {
  Window::Output output = output_of(End, {call.arguments[0].expr});
  if (call.filter) {
    output.arguments.push_back(only_where(call.filter, true_constant()));
    output.ignore_nulls = true;
  }
  return rows.in_order(call.order, std::move(output));
}

ExprPtr first_not_null(const ExprPtr& value, WindowKeys::Ordering order, AggregateRows& rows) {
  Window::Output output = output_of(FirstValue, {value});
  output.ignore_nulls = true;
  return rows.in_order(std::move(order), std::move(output));
}

// Rows count only if they have both arguments. An ORDER BY breaks ties.
template <bool Greatest>
ExprPtr at_extreme(const AggregateCall& call, AggregateRows& rows) {
  const ExprPtr& key = call.arguments[1].expr;
  WindowKeys::Ordering order = call.order;
  order.insert(order.begin(), {key, Greatest});
  return first_not_null(only_where(make_not(make_is_null(key)), call.arguments[0].expr),
                        std::move(order), rows);
}

ExprPtr of_sorted_values(WindowFunction function, const AggregateCall& call, AggregateRows& rows) {
  ExprPtr value = counted_value(call, rows);
  const WindowKeys::Order key{value, call.within_group && call.order[0].descending};
  if (function == PercentileCont) {
    if (!value->type.is_number()) {
      fail_type(call.arguments[0], "a number");
    }
    value = make_cast(value, kDouble);
  }
  Window::Output output = output_of(function, {value});
  if (function != Mode) {
    output.arguments.push_back(call.fraction ? rows.common_value(call.fraction)
                                             : make_constant(Value::real(0.5)));
  }
  return rows.in_order({key}, std::move(output));
}

template <WindowFunction Function>
ExprPtr within_group(const AggregateCall& call, AggregateRows& rows) {
  return of_sorted_values(Function, call, rows);
}

ExprPtr median(const AggregateCall& call, AggregateRows& rows) {
  return of_sorted_values(call.arguments[0].type().is_number() ? PercentileCont : PercentileDisc,
                          call, rows);
}

struct OrderedAggregate {
  AggregateSignature signature;
  ExprPtr (*formula)(const AggregateCall& call, AggregateRows& rows);
};

constexpr OrderedAggregate kOrderedAggregates[] = {
    {{"string_agg", 2}, string_agg},
    {{"first"}, at_end<FirstValue>},
    {{"last"}, at_end<LastValue>},
    {{"arg_min", 2}, at_extreme<false>},
    {{"arg_max", 2}, at_extreme<true>},
    {{"min_by", 2}, at_extreme<false>},
    {{"max_by", 2}, at_extreme<true>},
    {{"percentile_cont", 1, WithinGroup}, within_group<PercentileCont>},
    {{"percentile_disc", 1, WithinGroup}, within_group<PercentileDisc>},
    {{"mode", 1, Either}, within_group<Mode>},
    {{"median"}, median},
    // These need no order, but groupings have no accumulators for them.
    {{"bit_and"}, of_bits<BitAnd>},
    {{"bit_or"}, of_bits<BitOr>},
    {{"bit_xor"}, of_bits<BitXor>},
};

}  // namespace

bool reads_columns(const ExprPtr& expr) {
  return expr->kind == ExprKind::Column || std::ranges::any_of(expr->children, reads_columns);
}

ExprPtr only_where(const ExprPtr& condition, const ExprPtr& value) {
  return make_case({condition, value, null_constant(value->type)});
}

ExprPtr AggregateRows::accumulate_distinct(Accumulator accumulator, const ExprPtr& argument) {
  return accumulate(accumulator, only_where(is_first_with({argument}), argument));
}

ExprPtr AggregateCall::over(AggregateRows& rows) const {
  for (const auto& [signature, formula] : kOrderedAggregates) {
    if (signature.name == name) {
      return formula(*this, rows);
    }
  }
  const ExprList values = expressions_of(arguments);
  // The order means nothing to any other accumulator.
  if (name == "any_value" && !order.empty()) {
    return first_not_null(values[0], order, rows);
  }
  const auto function = std::ranges::find(aggregate_functions(), name, &AggregateFunction::name);
  return function->formula(values, [&](Accumulator accumulator, const ExprPtr& input) {
    if (!distinct || !heeds_duplicates(accumulator)) {
      return rows.accumulate(accumulator, input);
    }
    // What is derived from the arguments may be equal where they are not.
    return values.size() == 1 && same(input, values[0])
               ? rows.accumulate_distinct(accumulator, input)
               : rows.accumulate(accumulator, only_where(rows.is_first_with(values), input));
  });
}

const std::vector<AggregateSignature>& aggregate_signatures() {
  static const std::vector<AggregateSignature> kSignatures = [] {
    std::vector<AggregateSignature> signatures;
    for (const AggregateFunction& function : aggregate_functions()) {
      signatures.push_back({function.name, function.arguments});
    }
    for (const OrderedAggregate& aggregate : kOrderedAggregates) {
      signatures.push_back(aggregate.signature);
    }
    return signatures;
  }();
  return kSignatures;
}

const AggregateSignature* find_aggregate(std::string_view name) {
  const auto found = std::ranges::find(aggregate_signatures(), name, &AggregateSignature::name);
  return found == aggregate_signatures().end() ? nullptr : &*found;
}

}  // namespace crosswind::sql
