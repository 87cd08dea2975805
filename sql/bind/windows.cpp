// Calls with OVER: their keys, frames and arguments.
#include <algorithm>
#include <cmath>

#include "expression/evaluate.h"
#include "sql/bind/frame_rows.h"
#include "sql/bind/query_binder.h"

namespace crosswind::sql {
namespace {

using enum WindowFunction;

struct Signature {
  WindowFunction function;
  size_t min_arguments = 0;
  size_t max_arguments = 0;
};

constexpr Signature kSignatures[] = {
    {RowNumber},      {Rank},      {DenseRank},  {PercentRank},      {CumeDist},
    {Ntile, 1, 1},    {Lag, 1, 3}, {Lead, 1, 3}, {FirstValue, 1, 1}, {LastValue, 1, 1},
    {NthValue, 2, 2},
};

const Signature* find_signature(std::string_view name) {
  const auto* found = std::ranges::find(
      kSignatures, name, [](const Signature& signature) { return name_of(signature.function); });
  return found == std::end(kSignatures) ? nullptr : found;
}

ExprPtr as_count(const Operand& operand) {
  const ExprPtr count = resolve(operand, kBigInt);
  if (!count->type.is_integer()) {
    fail_binding(operand.position, "expected an integer, not {}", count->type.to_string());
  }
  return make_cast(count, kBigInt);
}

// All but the frame.
Window::Output output_of(WindowFunction function, const Operands& operands) {
  ExprList arguments;
  if (function == Ntile) {
    arguments = {as_count(operands[0])};
  } else if (operands.size() == 3) {
    const ExprList values = cast_together(Operands{operands[0], operands[2]}, name_of(function));
    arguments = {values[0], as_count(operands[1]), values[1]};
  } else if (operands.size() == 2) {
    arguments = {operands[0].expr, as_count(operands[1])};
  } else if (function == Lag || function == Lead) {
    arguments = {operands[0].expr, make_constant(Value::of(kBigInt, 1))};
  } else if (operands.size() == 1) {
    arguments = {operands[0].expr};
  }
  const Type type = function == PercentRank || function == CumeDist ? kDouble
                    : arguments.empty()                             ? kBigInt
                                                                    : arguments[0]->type;
  return {{.type = type}, function, std::move(arguments)};
}

// The function of a call that is no aggregate's.
WindowFunction checked_function(const ast::Expression& call) {
  const Signature* signature = find_signature(call.text);
  if (!signature) {
    fail_binding(call.position, "OVER needs a window function or an aggregate, and {} is neither",
                 call.text);
  }
  if (call.distinct || call.filter || (call.options && !call.options->order_by.empty())) {
    fail_binding(call.position, "{} needs an aggregate function, and {} is none",
                 call.distinct ? "DISTINCT"
                 : call.filter ? "FILTER"
                               : "ORDER BY",
                 call.text);
  }
  if (call.options && signature->function < Lag) {
    fail_binding(call.position, "{} takes neither IGNORE NULLS nor RESPECT NULLS", call.text);
  }
  check_argument_count(call, signature->min_arguments, signature->max_arguments);
  return signature->function;
}

}  // namespace

bool is_window_function(std::string_view name) { return find_signature(name) != nullptr; }

ExprPtr QueryBinder::bind_window_call(const ast::Expression& call, Scope& scope) {
  Windowing* const windowing = std::exchange(scope.windowing, nullptr);
  if (!windowing) {
    fail_binding(call.position, "window functions are not allowed in {}", scope.clause);
  }
  const std::string_view clause = std::exchange(scope.clause, "other window functions");
  const size_t earlier_subqueries = scope.subqueries.size();

  const Windowing::Parts parts = windowing->parts_of(*call.over);
  std::optional<WindowKeys>& bound = windowing->keys_of(parts);
  if (!bound) {
    bound.emplace();
    for (const ast::Expression& key : parts.partition_by) {
      bound->partition.push_back(bind(key, scope).expr);
    }
    for (const auto& [key, descending, nulls_first] : parts.order_by) {
      bound->order.push_back({bind(key, scope).expr, descending, nulls_first});
    }
  }
  const WindowKeys& keys = *bound;
  FrameRows rows(*windowing, keys,
                 parts.frame ? bind_frame(*parts.frame, keys, call.over->position) : WindowFrame{},
                 parts.frame ? parts.frame->exclusion : FrameExclusion::NoOthers);
  ExprPtr result;
  if (find_aggregate(call.text)) {
    AggregateCall aggregate = bind_aggregate_call(call, scope);
    aggregate.fraction = bind_fraction(call, scope);
    result = aggregate.over(rows);
  } else {
    const WindowFunction function = checked_function(call);
    Window::Output output = output_of(function, bind_each(call.children, scope));
    output.ignore_nulls = call.options && call.options->ignore_nulls == true;
    result = rows.add(std::move(output));
  }

  for (Subquery& subquery : std::span(scope.subqueries).subspan(earlier_subqueries)) {
    subquery.stage = Subquery::Stage::Windows;
  }
  scope.clause = clause;
  scope.windowing = windowing;
  return result;
}

WindowFrame QueryBinder::bind_frame(const ast::Frame& frame, const WindowKeys& keys,
                                    Position position) {
  if (frame.unit == WindowFrame::Unit::Groups && keys.order.empty()) {
    fail_binding(position, "GROUPS needs an ORDER BY");
  }
  const auto bind_bound = [&](const ast::Frame::Bound& bound) -> FrameBound {
    if (!bound.offset) {
      return {bound.kind};
    }
    if (frame.unit == WindowFrame::Unit::Range) {
      return bind_range_bound(bound, keys);
    }
    const std::optional<uint64_t> count = bind_row_count(bound.offset, "a frame's offset");
    if (!count) {
      fail_binding(bound.offset->position, "a frame's offset must not be NULL");
    }
    return {bound.kind, *count};
  };
  return {frame.unit, bind_bound(frame.start), bind_bound(frame.end)};
}

FrameBound QueryBinder::bind_range_bound(const ast::Frame::Bound& bound, const WindowKeys& keys) {
  const ast::Expression& offset = *bound.offset;
  const Position position = offset.position;
  const Type type = keys.order.size() == 1 ? keys.order[0].expression->type : kBoolean;
  if (type == kBoolean || type == kVarchar) {
    fail_binding(position,
                 "RANGE with an offset needs an ORDER BY of one number, date, time or interval");
  }
  Scope scope{.clause = "a frame's offset"};
  const ExprPtr distance = resolve(bind(offset, scope), type.is_number() ? type : kInterval);
  if (!distance->type.is_number() && distance->type != kInterval) {
    fail_binding(position, "a frame's offset must be a number or an interval");
  }
  if (!scope.subqueries.empty()) {
    fail_unsupported(position, "subqueries in a frame's offset");
  }
  const Value size = evaluate(comparable(distance));
  if (size.is_null() ||
      (size.type().is_float() ? size.as_double() < 0 || !std::isfinite(size.as_double())
                              : size.as_integer() < 0)) {
    fail_binding(position, "a frame's offset must be finite, and neither negative nor NULL");
  }
  const WindowKeys::Order& order = keys.order[0];
  // As an interval, a TIME does not go round the clock.
  const ExprPtr key = make_cast(order.expression, type == kTime ? kInterval : type);
  const bool upwards = (bound.kind == FrameBound::Kind::Following) != order.descending;
  const ExprPtr limit = comparable(compute(upwards ? Arithmetic::Add : Arithmetic::Subtract,
                                           {key, position}, {distance, position}));
  return {.kind = bound.kind, .key = make_cast(comparable(key), limit->type), .limit = limit};
}

}  // namespace crosswind::sql
