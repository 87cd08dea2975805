#include "expression/aggregate.h"

#include "core/error.h"

namespace crosswind {
namespace {

using Accumulate = AggregateFunction::Accumulate;

template <Accumulator Kind>
ExprPtr plain(const ExprPtr& argument, const Accumulate& accumulate) {
  return accumulate(Kind, argument);
}

// Over no values the sum is NULL, so the division by zero raises nothing.
ExprPtr average(const ExprPtr& argument, const Accumulate& accumulate) {
  ExprPtr sum = make_cast(accumulate(Accumulator::Sum, argument), kDouble);
  return make_arithmetic(Arithmetic::Divide, sum, accumulate(Accumulator::Count, argument));
}

template <Accumulator Kind>
ExprPtr of_booleans(const ExprPtr& argument, const Accumulate& accumulate) {
  if (argument->type != kBoolean) {
    throw Error(ErrorKind::Binding, "expected a BOOLEAN, not {}", argument->type.to_string());
  }
  return accumulate(Kind, argument);
}

}  // namespace

std::string_view to_string(Accumulator accumulator) {
  constexpr std::string_view kNames[] = {"count", "sum", "min", "max", "any_value"};
  return kNames[static_cast<size_t>(accumulator)];
}

Type accumulated_type(Accumulator accumulator, Type argument) {
  if (accumulator == Accumulator::Count) {
    return kBigInt;
  }
  if (accumulator != Accumulator::Sum || argument == kDouble) {
    return argument;
  }
  if (!argument.is_number()) {
    throw Error(ErrorKind::Binding, "cannot sum values of type {}", argument.to_string());
  }
  return argument.id < TypeId::BigInt ? kBigInt : Type::decimal(kMaxDecimalDigits, argument.scale);
}

const std::vector<AggregateFunction>& aggregate_functions() {
  static const std::vector<AggregateFunction> kTable = {
      {"count", plain<Accumulator::Count>},
      {"sum", plain<Accumulator::Sum>},
      {"min", plain<Accumulator::Min>},
      {"max", plain<Accumulator::Max>},
      {"any_value", plain<Accumulator::Any>},
      {"avg", average},
      {"bool_and", of_booleans<Accumulator::Min>},
      {"bool_or", of_booleans<Accumulator::Max>},
  };
  return kTable;
}

}  // namespace crosswind
