// generate_series(start, stop [, step]). Its k-th value is start + k * step, over a Repeat.
#include "sql/bind/query_binder.h"

namespace crosswind::sql {
namespace {

ExprPtr wide(const ExprPtr& number) {
  return make_cast(number, Type::decimal(kMaxDecimalDigits, number->type.scale));
}

// How many multiples of `step` lie between zero and `distance`. A step of zero fails.
ExprPtr count_of(const ExprPtr& distance, const ExprPtr& step) {
  using enum Arithmetic;
  const ExprPtr zero = integer_constant(0);
  const ExprPtr whole =
      make_arithmetic(Subtract, distance, make_arithmetic(Modulo, distance, step));
  const ExprPtr steps = make_cast(make_arithmetic(Divide, whole, step), kBigInt);
  const auto points = [&](Comparison distance_is, Comparison step_is) {
    return make_and({make_compare(distance_is, distance, zero), make_compare(step_is, step, zero)});
  };
  const ExprPtr leads_away = make_or({points(Comparison::Less, Comparison::Greater),
                                      points(Comparison::Greater, Comparison::Less)});
  return make_case({leads_away, zero, make_arithmetic(Add, steps, integer_constant(1))});
}

}  // namespace

Source QueryBinder::bind_series(const ast::TableReference& table, Scope* lateral) {
  const auto& call = std::get<ast::TableFunction>(table.source);
  if (call.arguments.size() < 2 || call.arguments.size() > 3 || !call.named_arguments.empty()) {
    fail_binding(table.position, "generate_series takes a start, a stop and perhaps a step");
  }
  Scope scope{.outer = lateral, .clause = "generate_series"};
  Operands operands = bind_each(call.arguments, scope);
  const NodePtr row = builder_.join_all(builder_.one_row(), scope.subqueries);
  if (operands.size() == 2) {
    operands.push_back({integer_constant(1), table.position});
  }
  const ExprList numbers = cast_together(operands, scope.clause);
  const Type type = numbers[0]->type;
  if (!type.is_exact_number()) {
    fail_binding(table.position, "generate_series cannot count in {}", type.to_string());
  }
  const ExprPtr start = wide(numbers[0]);
  const ExprPtr step = wide(numbers[2]);
  const Repeat repeat{
      count_of(make_arithmetic(Arithmetic::Subtract, wide(numbers[1]), start), step),
      builder_.column("number", kBigInt)};
  const ExprPtr value =
      make_arithmetic(Arithmetic::Add, start,
                      make_arithmetic(Arithmetic::Multiply, make_column(repeat.number), step));
  const std::string_view name = table.alias.text.empty() ? call.name : table.alias.text;
  Projection projection(builder_, builder_.node(repeat, {row}));
  const ColumnRef column = projection.add(make_cast(value, type), name);
  return {projection.finish(), {{.name = name, .column = column}}};
}

}  // namespace crosswind::sql
