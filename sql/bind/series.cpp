// generate_series(start, stop [, step]). Its k-th value is start + k * step, over a Repeat. Months
// differ in length, so a step that may have any is added again and again, in a recursion.
#include "core/interval.h"
#include "expression/evaluate.h"
#include "sql/bind/query_binder.h"

namespace crosswind::sql {
namespace {

struct Series {
  ExprPtr start;
  ExprPtr stop;
  ExprPtr step;
};

ExprPtr apply(Arithmetic arithmetic, const ExprPtr& left, const ExprPtr& right) {
  return compute(arithmetic, {left}, {right});
}

// An exact number with room for any sum, or an interval's microseconds.
ExprPtr as_number(const ExprPtr& value) {
  return value->type == kInterval
             ? make_call("$length", {value})
             : make_cast(value, Type::decimal(kMaxDecimalDigits, value->type.scale));
}

// A step of zero fails.
ExprPtr count_of(const Series& series) {
  using enum Arithmetic;
  const ExprPtr zero = integer_constant(0);
  const ExprPtr step = as_number(series.step);
  const ExprPtr distance = series.step->type == kInterval
                               ? as_number(apply(Subtract, series.stop, series.start))
                               : apply(Subtract, as_number(series.stop), as_number(series.start));
  const ExprPtr whole = apply(Subtract, distance, apply(Modulo, distance, step));
  const ExprPtr steps = make_cast(apply(Divide, whole, step), kBigInt);
  const auto points = [&](Comparison distance_is, Comparison step_is) {
    return make_and({make_compare(distance_is, distance, zero), make_compare(step_is, step, zero)});
  };
  const ExprPtr leads_away = make_or({points(Comparison::Less, Comparison::Greater),
                                      points(Comparison::Greater, Comparison::Less)});
  return make_case({leads_away, zero, apply(Add, steps, integer_constant(1))});
}

Source by_multiples(const Series& series, const NodePtr& row, PlanBuilder& builder) {
  const Repeat repeat{count_of(series), builder.column("number", kBigInt)};
  const ExprPtr step = series.step->type == kInterval ? series.step : as_number(series.step);
  const ExprPtr value = apply(Arithmetic::Add, series.start,
                              apply(Arithmetic::Multiply, step, make_column(repeat.number)));
  Projection projection(builder, builder.node(repeat, {row}));
  const ColumnRef column = projection.add(make_cast(value, series.start->type), "value");
  return {projection.finish(), {{.column = column}}};
}

// Each row is the rest of the series.
Source by_steps(const Series& series, const NodePtr& row, PlanBuilder& builder) {
  const auto new_columns = [&] {
    return std::vector{builder.column("value", kTimestamp), builder.column("stop", kTimestamp),
                       builder.column("step", kInterval)};
  };
  RecursiveUnion recursion{.columns = new_columns()};
  recursion.id = recursion.columns[0].id;
  const auto unless_ended = [&](const Series& rest, const NodePtr& input) {
    const ExprPtr goes_on = make_compare(Comparison::Greater, count_of(rest), integer_constant(0));
    Projection projection(builder, builder.filter(input, goes_on));
    recursion.sources.push_back({projection.add(rest.start, "value").id,
                                 projection.add(rest.stop, "stop").id,
                                 projection.add(rest.step, "step").id});
    return projection.finish();
  };
  const LastRound last{recursion.id, new_columns()};
  const ExprPtr step = make_column(last.columns[2]);
  const Series rest{apply(Arithmetic::Add, make_column(last.columns[0]), step),
                    make_column(last.columns[1]), step};
  std::vector inputs{unless_ended(series, row), unless_ended(rest, builder.node(last))};
  return {builder.node(recursion, std::move(inputs)), {{.column = recursion.columns[0]}}};
}

Series series_of(Operands operands, Position position) {
  if (operands.size() == 3 &&
      (operands[2].type() == kInterval || operands[0].type().is_temporal() ||
       operands[1].type().is_temporal())) {
    return {as_value_of(operands[0], {"start", kTimestamp}),
            as_value_of(operands[1], {"stop", kTimestamp}),
            fold_constants(as_value_of(operands[2], {"step", kInterval}))};
  }
  if (operands[0].type().is_temporal()) {
    fail_binding(position, "a series of dates needs a step, such as INTERVAL '1 day'");
  }
  operands.resize(3, {integer_constant(1), position});
  const ExprList numbers = cast_together(operands, "generate_series");
  if (!numbers[0]->type.is_exact_number()) {
    fail_binding(position, "generate_series cannot count in {}", numbers[0]->type.to_string());
  }
  return {numbers[0], numbers[1], numbers[2]};
}

bool may_have_months(const ExprPtr& step) {
  return step->type == kInterval &&
         (step->kind != ExprKind::Constant ||
          (!step->constant.is_null() &&
           crosswind::Interval::from_stored(step->constant.as_integer()).months != 0));
}

}  // namespace

Source QueryBinder::bind_series(const ast::TableReference& table, Scope* lateral) {
  const auto& call = std::get<ast::TableFunction>(table.source);
  if (call.arguments.size() < 2 || call.arguments.size() > 3 || !call.named_arguments.empty()) {
    fail_binding(table.position, "generate_series takes a start, a stop and perhaps a step");
  }
  Scope scope{.outer = lateral, .clause = "generate_series"};
  const Series series = series_of(bind_each(call.arguments, scope), table.position);
  if (const ExprPtr& step = series.step; step->kind == ExprKind::Constant &&
                                         !step->constant.is_null() &&
                                         step->constant.as_integer() == 0) {
    fail_binding(call.arguments[2].position, "the step of a series must not be zero");
  }
  const NodePtr row = builder_.join_all(builder_.one_row(), scope.subqueries);
  Source source = (may_have_months(series.step) ? by_steps : by_multiples)(series, row, builder_);
  source.columns[0].name = table.alias.text.empty() ? call.name : table.alias.text;
  return source;
}

}  // namespace crosswind::sql
