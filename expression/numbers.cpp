// Lowering of arithmetic and casts, where ranges pick the width and drop the checks.
#include <algorithm>
#include <cmath>

#include "core/calendar.h"
#include "core/error.h"
#include "expression/emitter.h"
#include "functions/operator_primitives.h"

namespace crosswind {
namespace {

constexpr Range kZero{0, 0};
// The type of an intermediate integer, which only its range bounds.
constexpr Type kWhole{TypeId::Decimal, kMaxDecimalDigits, 0};

// The range of a sum, difference or product, unless it overflows 128 bits.
std::optional<Range> range_of(Arithmetic arithmetic, const Range& left, const Range& right) {
  std::optional<Range> range;
  for (const Int128 a : {left.min, left.max}) {
    for (const Int128 b : {right.min, right.max}) {
      Int128 corner = 0;
      if (arithmetic == Arithmetic::Add        ? __builtin_add_overflow(a, b, &corner)
          : arithmetic == Arithmetic::Subtract ? __builtin_sub_overflow(a, b, &corner)
                                               : __builtin_mul_overflow(a, b, &corner)) {
        return std::nullopt;
      }
      range = range.value_or(Range{corner, corner}).hull({corner, corner});
    }
  }
  return range;
}

const Primitive& unchecked(Arithmetic arithmetic, Physical physical) {
  return arithmetic == Arithmetic::Add        ? primitives::add(physical)
         : arithmetic == Arithmetic::Subtract ? primitives::subtract(physical)
                                              : primitives::multiply(physical);
}

Int128 magnitude(const Range& range) { return std::max(-range.min, range.max); }

std::string out_of_range(Type type) {
  return fmt::format("a value is out of range for {}", type.to_string());
}

constexpr const char* kDivisionByZero = "division by zero";

}  // namespace

Scalar Emitter::integer(Slot value, Slot valid, Range range, Type type) {
  const Shape shape{type, range, valid != kTrue};
  return {shape, program_.convert(value, shape.physical()), valid};
}

Scalar Emitter::limit(const Scalar& input, Type type) {
  const Range& range = input.shape.range;
  if (type.range().contains(range)) {
    return integer(input.value, input.valid, range, type);
  }
  const Range fitting = range.hull(kZero).intersect(type.range());
  const Physical physical = input.shape.physical();
  const Slot value = fallible(primitives::within(physical),
                              {input.value, program_.integer(fitting.min, physical),
                               program_.integer(fitting.max, physical)},
                              input.valid, out_of_range(type));
  return integer(value, input.valid, fitting, type);
}

Scalar Emitter::scale_up(const Scalar& input, int digits) {
  if (digits == 0) {
    return input;
  }
  const Scalar unit = constant(Value::of(kWhole, power_of_ten(digits)));
  const auto range = range_of(Arithmetic::Multiply, input.shape.range, unit.shape.range);
  if (range && kWhole.range().contains(*range)) {
    return exact_arithmetic(Arithmetic::Multiply, input, unit, kWhole);
  }
  const Slot value = program_.emit(primitives::multiply_saturating(),
                                   {program_.convert(input.value, Physical::Int128),
                                    program_.convert(unit.value, Physical::Int128)});
  const Int128 beyond = power_of_ten(kMaxDecimalDigits);
  return integer(value, input.valid, {-beyond, beyond}, kWhole);
}

// Moves the point by `digits`, rounding if it drops some. `type` is only for the message.
Scalar Emitter::rescale(const Scalar& input, int digits, Type type) {
  if (digits == 0) {
    return input;
  }
  const Int128 unit = power_of_ten(std::abs(digits));
  if (digits > 0) {
    return exact_arithmetic(Arithmetic::Multiply, input, constant(Value::of(kWhole, unit)), type);
  }
  const Range& range = input.shape.range;
  const Physical physical = narrowest(range.hull({unit, unit}));
  const Slot value =
      program_.emit(primitives::divide_rounding(physical),
                    {program_.convert(input.value, physical), program_.integer(unit, physical)});
  return integer(value, input.valid, {range.min / unit - 1, range.max / unit + 1}, kWhole);
}

Scalar Emitter::emit_arithmetic(const Expr& expr) {
  Scalar left = emit(expr.children[0]);
  Scalar right = emit(expr.children[1]);
  if (expr.type.is_float()) {
    // A double has over twice the bits of a float, so rounding twice gives what rounding once
    // would.
    const Scalar result = double_arithmetic(expr.arithmetic, left, right);
    return expr.type == kReal ? cast_to_float(result, kReal) : result;
  }
  if (expr.arithmetic != Arithmetic::Multiply) {
    left = rescale(left, expr.type.scale - left.shape.type.scale, expr.type);
    right = rescale(right, expr.type.scale - right.shape.type.scale, expr.type);
  }
  return limit(expr.arithmetic >= Arithmetic::Divide
                   ? exact_division(expr.arithmetic, left, right)
                   : exact_arithmetic(expr.arithmetic, left, right, expr.type),
               expr.type);
}

Scalar Emitter::double_arithmetic(Arithmetic arithmetic, const Scalar& left, const Scalar& right) {
  const Slot valid = program_.both(left.valid, right.valid);
  const Primitive& primitive =
      arithmetic == Arithmetic::Divide   ? primitives::divide(Physical::Double)
      : arithmetic == Arithmetic::Modulo ? primitives::modulo(Physical::Double)
                                         : unchecked(arithmetic, Physical::Double);
  const Slot result = fallible(primitive, {left.value, right.value}, valid, kDivisionByZero);
  return {Shape::of(kDouble, valid != kTrue),
          fallible(primitives::finite(), {result, left.value, right.value}, valid,
                   out_of_range(kDouble)),
          valid};
}

// A sum, difference or product, as wide as it needs. `type` is only for the message.
Scalar Emitter::exact_arithmetic(Arithmetic arithmetic, const Scalar& left, const Scalar& right,
                                 Type type) {
  const Slot valid = program_.both(left.valid, right.valid);
  const auto operands = [&](Physical physical) {
    return std::vector<Program::Argument>{program_.convert(left.value, physical),
                                          program_.convert(right.value, physical)};
  };
  const std::optional<Range> range = range_of(arithmetic, left.shape.range, right.shape.range);
  if (!range) {
    const Primitive& checked = arithmetic == Arithmetic::Add ? primitives::add_checked()
                               : arithmetic == Arithmetic::Subtract
                                   ? primitives::subtract_checked()
                                   : primitives::multiply_checked();
    const Slot value = fallible(checked, operands(Physical::Int128), valid, out_of_range(type));
    return limit(integer(value, valid, kAnyInt128, kWhole),
                 Type::decimal(kMaxDecimalDigits, type.scale));
  }
  const Physical inputs = std::max(left.shape.physical(), right.shape.physical());
  const Physical physical = std::max(inputs, narrowest(*range));
  const Slot value = arithmetic == Arithmetic::Multiply && inputs < physical
                         ? program_.emit(primitives::multiply_wide(inputs), operands(inputs))
                         : program_.emit(unchecked(arithmetic, physical), operands(physical));
  return integer(value, valid, *range, kWhole);
}

Scalar Emitter::exact_division(Arithmetic arithmetic, const Scalar& left, const Scalar& right) {
  const Range& dividend = left.shape.range;
  const Range& divisor = right.shape.range;
  Range range = dividend.hull(kZero);
  if (arithmetic == Arithmetic::Modulo) {
    const Int128 largest = std::max<Int128>(magnitude(divisor) - 1, 0);
    range = range.intersect({-largest, largest});
  } else if (divisor.min > 0) {
    range = {range.min / divisor.min, range.max / divisor.min};
  } else {
    range = {-magnitude(dividend), magnitude(dividend)};
  }
  const Physical physical = narrowest(range.hull(dividend).hull(divisor));
  const Slot valid = program_.both(left.valid, right.valid);
  const Slot value =
      fallible(arithmetic == Arithmetic::Modulo ? primitives::modulo(physical)
                                                : primitives::divide(physical),
               {program_.convert(left.value, physical), program_.convert(right.value, physical)},
               divisor.contains(0) ? valid : kFalse, kDivisionByZero);
  return integer(value, valid, range, kWhole);
}

Scalar Emitter::emit_cast(const Scalar& input, Type type) {
  const Type from = input.shape.type;
  if (from == kVarchar || type == kVarchar) {
    return cast_text(decode(input), type);
  }
  if (type.is_float()) {
    return cast_to_float(input, type);
  }
  if (from.is_float()) {
    return cast_from_float(input, type);
  }
  if (type == kBoolean) {
    return boolean(program_.convert(input.value, Physical::Bool), input.valid);
  }
  if (type == kTimestamp) {
    const Scalar day = constant(Value::of(kWhole, kMicrosPerDay));
    return limit(exact_arithmetic(Arithmetic::Multiply, input, day, type), type);
  }
  if (type == kDate) {
    const Slot value = program_.emit(primitives::timestamp_to_date(),
                                     {program_.convert(input.value, Physical::Int64)});
    const auto [min, max] = input.shape.range;
    return integer(value, input.valid,
                   {day_of(static_cast<int64_t>(min)), day_of(static_cast<int64_t>(max))}, type);
  }
  return limit(rescale(input, type.scale - from.scale, type), type);
}

Scalar Emitter::cast_to_float(const Scalar& input, Type type) {
  Slot value = program_.convert(input.value, Physical::Double);
  const Int128 unit = power_of_ten(input.shape.type.scale);
  if (unit > 1 && !kExactInDouble.contains(input.shape.range.hull({unit, unit}))) {
    value = program_.emit(primitives::wide_decimal_to_double(),
                          {program_.convert(input.value, Physical::Int128),
                           program_.integer(unit, Physical::Int128)});
  } else if (unit > 1) {
    value = program_.emit(primitives::divide(Physical::Double),
                          {value, constant(Value::real(static_cast<double>(unit))).value});
  }
  if (type == kReal) {
    // Every exact number fits.
    value = fallible(primitives::to_real(), {value},
                     input.shape.type.is_float() ? input.valid : kFalse, out_of_range(type));
  }
  return {Shape::of(type, input.shape.nullable), value, input.valid};
}

Scalar Emitter::cast_from_float(const Scalar& input, Type type) {
  if (type.is_integer()) {
    const Slot value =
        fallible(primitives::round_half_even(), {input.value}, input.valid, out_of_range(type));
    return limit(integer(value, input.valid, kAnyInt128, kWhole), type);
  }
  const Slot value = fallible(primitives::float_to_decimal(),
                              {Immediate{primitives::pack(input.shape.type)},
                               Immediate{primitives::pack(type)}, input.value},
                              input.valid, out_of_range(type));
  return limit(integer(value, input.valid, kWhole.range(), kWhole), type);
}

Scalar Emitter::cast_text(const Scalar& input, Type type) {
  const Type from = input.shape.type;
  const Shape shape = Shape::of(type, input.shape.nullable);
  Slot value = kFalse;
  if (from.is_float()) {
    value = program_.emit(primitives::double_to_text(),
                          {kScratchText, Immediate{primitives::pack(from)}, input.value});
  } else if (type == kVarchar) {
    value = program_.emit(primitives::stored_to_text(),
                          {kScratchText, Immediate{primitives::pack(from)},
                           program_.convert(input.value, Physical::Int128)});
  } else {
    const std::string message = "'{}' is not a valid " + type.to_string();
    value = fallible(type.is_float() ? primitives::text_to_double() : primitives::text_to_stored(),
                     {Immediate{primitives::pack(type)}, input.value}, input.valid, message,
                     input.value);
  }
  return {shape, program_.convert(value, shape.physical()), input.valid};
}

}  // namespace crosswind
