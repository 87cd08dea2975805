#include "expression/aggregate.h"

#include "core/error.h"

namespace crosswind {
namespace {

using Accumulate = AggregateFunction::Accumulate;

template <Accumulator Kind>
ExprPtr plain(const ExprList& arguments, const Accumulate& accumulate) {
  return accumulate(Kind, arguments[0]);
}

// Each field has its own sum. `function` takes the three, and then `more`.
ExprPtr of_interval_sums(std::string_view function, const ExprPtr& interval,
                         const Accumulate& accumulate, const ExprList& more = {}) {
  ExprList arguments;
  for (const std::string_view field : {"$months", "$days", "$microseconds"}) {
    arguments.push_back(accumulate(Accumulator::Sum, make_call(field, {interval})));
  }
  arguments.insert(arguments.end(), more.begin(), more.end());
  return make_call(function, std::move(arguments));
}

// REALs add up as DOUBLEs, so the order of the rows hardly shows.
ExprPtr sum_of_numbers(const ExprPtr& value, const Accumulate& accumulate) {
  return accumulate(Accumulator::Sum, value->type == kReal ? make_cast(value, kDouble) : value);
}

ExprPtr sum(const ExprList& arguments, const Accumulate& accumulate) {
  const ExprPtr& value = arguments[0];
  if (value->type == kInterval) {
    return of_interval_sums("$interval", value, accumulate);
  }
  const ExprPtr total = sum_of_numbers(value, accumulate);
  return value->type == kReal ? make_cast(total, kReal) : total;
}

// Over no values the sum is NULL, so the division by zero raises nothing.
ExprPtr average(const ExprList& arguments, const Accumulate& accumulate) {
  const ExprPtr& value = arguments[0];
  if (value->type == kInterval) {
    return of_interval_sums("$mean_interval", value, accumulate,
                            {accumulate(Accumulator::Count, value)});
  }
  const ExprPtr total = make_cast(sum_of_numbers(value, accumulate), kDouble);
  return make_arithmetic(Arithmetic::Divide, total, accumulate(Accumulator::Count, value));
}

template <Accumulator Kind>
ExprPtr of_booleans(const ExprList& arguments, const Accumulate& accumulate) {
  if (arguments[0]->type != kBoolean) {
    throw Error(ErrorKind::Binding, "expected a BOOLEAN, not {}", arguments[0]->type.to_string());
  }
  return accumulate(Kind, arguments[0]);
}

ExprPtr real(double value) { return make_constant(Value::real(value)); }
ExprPtr minus(ExprPtr a, ExprPtr b) {
  return make_arithmetic(Arithmetic::Subtract, std::move(a), std::move(b));
}
ExprPtr times(ExprPtr a, ExprPtr b) {
  return make_arithmetic(Arithmetic::Multiply, std::move(a), std::move(b));
}
ExprPtr equal(ExprPtr a, ExprPtr b) {
  return make_compare(Comparison::Equal, std::move(a), std::move(b));
}
ExprPtr root(ExprPtr a) { return make_call("sqrt", {std::move(a)}); }

ExprPtr null_if(ExprPtr condition, const ExprPtr& value) {
  return make_case({std::move(condition), make_constant(Value::null(value->type)), value});
}

// NULL where the divisor is zero.
ExprPtr ratio(ExprPtr a, const ExprPtr& b) {
  return make_arithmetic(Arithmetic::Divide, std::move(a), null_if(equal(b, real(0)), b));
}

// The sums that describe the points (x, y), from the arguments (y, x), or from one that is both.
// A row counts only if it has both. They are wide sums, so a large mean cancels without harm.
class Points {
 public:
  Points(const ExprList& arguments, const Accumulate& accumulate)
      : x_(coordinate(arguments.back(), arguments.front())),
        y_(coordinate(arguments.front(), arguments.back())),
        accumulate_(accumulate) {}

  ExprPtr count() const { return accumulate_(Accumulator::Count, x_); }
  ExprPtr mean_x() const { return average({x_}, accumulate_); }
  ExprPtr mean_y() const { return average({y_}, accumulate_); }
  // Sums of the products of deviations from the means.
  ExprPtr xx() const { return squares(x_); }
  ExprPtr yy() const { return squares(y_); }
  ExprPtr xy() const { return same(x_, y_) ? xx() : comoment(x_, y_); }

  ExprPtr population_covariance() const { return ratio(xy(), count()); }
  ExprPtr sample_covariance() const { return ratio(xy(), minus(count(), real(1))); }
  ExprPtr population_deviation() const { return root(population_covariance()); }
  ExprPtr sample_deviation() const { return root(sample_covariance()); }
  ExprPtr correlation() const { return ratio(xy(), root(times(xx(), yy()))); }
  ExprPtr slope() const { return ratio(xy(), xx()); }
  ExprPtr intercept() const { return minus(mean_y(), times(slope(), mean_x())); }
  // A level line explains all that there is.
  ExprPtr determination() const {
    return null_if(equal(xx(), real(0)),
                   make_case({equal(yy(), real(0)), real(1), times(slope(), ratio(xy(), yy()))}));
  }

 private:
  static ExprPtr coordinate(const ExprPtr& value, const ExprPtr& other) {
    if (!value->type.is_number()) {
      throw Error(ErrorKind::Binding, "expected a number, not {}", value->type.to_string());
    }
    const ExprPtr number = make_cast(value, kDouble);
    return same(value, other) ? number : null_if(make_is_null(other), number);
  }

  ExprPtr sum_of_products(const ExprPtr& a, const ExprPtr& b) const {
    return accumulate_(Accumulator::WideSum, make_call("$wide_product", {a, b}));
  }

  ExprPtr is_constant(const ExprPtr& a) const {
    return equal(accumulate_(Accumulator::Min, a), accumulate_(Accumulator::Max, a));
  }

  // Equal values must give zero exactly, not what is left of rounding. A NaN stays one.
  ExprPtr comoment(const ExprPtr& a, const ExprPtr& b) const {
    const ExprPtr sum = make_call(
        "$comoment",
        {count(), sum_of_products(a, real(1)), sum_of_products(b, real(1)), sum_of_products(a, b)});
    return make_case({make_or({is_constant(a), is_constant(b)}), minus(sum, sum), sum});
  }

  ExprPtr squares(const ExprPtr& a) const { return make_call("abs", {comoment(a, a)}); }

  ExprPtr x_;
  ExprPtr y_;
  const Accumulate& accumulate_;
};

template <ExprPtr (Points::*Statistic)() const>
ExprPtr of_points(const ExprList& arguments, const Accumulate& accumulate) {
  return (Points(arguments, accumulate).*Statistic)();
}

}  // namespace

std::string_view to_string(Accumulator accumulator) {
  constexpr std::string_view kNames[] = {"count", "sum", "min", "max", "any_value", "wide_sum"};
  return kNames[static_cast<size_t>(accumulator)];
}

bool heeds_duplicates(Accumulator accumulator) {
  return accumulator == Accumulator::Count || accumulator == Accumulator::Sum ||
         accumulator == Accumulator::WideSum;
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
      {"sum", sum},
      {"min", plain<Accumulator::Min>},
      {"max", plain<Accumulator::Max>},
      {"any_value", plain<Accumulator::Any>},
      {"avg", average},
      {"bool_and", of_booleans<Accumulator::Min>},
      {"bool_or", of_booleans<Accumulator::Max>},
      {"every", of_booleans<Accumulator::Min>},
      {"var_pop", of_points<&Points::population_covariance>},
      {"var_samp", of_points<&Points::sample_covariance>},
      {"variance", of_points<&Points::sample_covariance>},
      {"stddev_pop", of_points<&Points::population_deviation>},
      {"stddev_samp", of_points<&Points::sample_deviation>},
      {"stddev", of_points<&Points::sample_deviation>},
      {"covar_pop", of_points<&Points::population_covariance>, 2},
      {"covar_samp", of_points<&Points::sample_covariance>, 2},
      {"corr", of_points<&Points::correlation>, 2},
      {"regr_count", of_points<&Points::count>, 2},
      {"regr_avgx", of_points<&Points::mean_x>, 2},
      {"regr_avgy", of_points<&Points::mean_y>, 2},
      {"regr_sxx", of_points<&Points::xx>, 2},
      {"regr_syy", of_points<&Points::yy>, 2},
      {"regr_sxy", of_points<&Points::xy>, 2},
      {"regr_slope", of_points<&Points::slope>, 2},
      {"regr_intercept", of_points<&Points::intercept>, 2},
      {"regr_r2", of_points<&Points::determination>, 2},
  };
  return kTable;
}

}  // namespace crosswind
