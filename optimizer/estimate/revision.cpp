#include "optimizer/estimate/revision.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/error.h"
#include "optimizer/search.h"
#include "plan/digest.h"

namespace crosswind {
namespace {

constexpr double kAnyNumber = std::numeric_limits<double>::max();

// Box and Muller's transform. The standard distributions differ between libraries.
double normal_from(Digest bits) {
  const auto uniform = [&](uint64_t stream) {
    return std::ldexp(static_cast<double>(digest(bits, stream) >> 11) + 1, -53);
  };
  return std::sqrt(-2 * std::log(uniform(1))) * std::cos(2 * std::numbers::pi * uniform(2));
}

}  // namespace

const Setting kEstimationError = Setting::integer(
    "estimation_error", 0, 0, 1'000'000,
    "Multiplies the estimates of filtered tables and of joins by log-normal factors, drawn from "
    "the "
    "seed. It is one standard deviation in percent: 100 is a factor of two. For a set of n joins "
    "the variance is n times that of one.");

Revision::Revision(const EstimationContext& context)
    : strategy_(&kEstimator.chosen(context.query.settings())),
      method_((*strategy_)(context)),
      deviation_(
          std::log1p(static_cast<double>(context.query.settings().number(kEstimationError)) / 100)),
      seed_(context.query.settings().number(kSeed)) {}

double Revision::answer(const FilterQuestion& question) const {
  return ask(method_.selectivity, question, "a selectivity, which must lie between 0 and 1", 1);
}

double Revision::answer(const SetQuestion& question, std::span<const std::string> names) const {
  const double rows = ask(method_.rows, question,
                          "a number of rows, which must be finite and not negative", kAnyNumber);
  return std::clamp(std::max(rows, 1.0) * error_in(question, names), 1.0, kMostRows);
}

double Revision::answer(const OperatorQuestion& question) const {
  return ask(method_.operator_rows, question,
             "an operator's rows, which must be finite and not negative", kAnyNumber);
}

template <class Question>
double Revision::ask(const std::function<double(const Question&)>& method, const Question& question,
                     std::string_view what, double most) const {
  if (!method) {
    return question.guess;
  }
  const double given = strategy_->answering_for([&] { return method(question); });
  if (std::isnan(given) || given < 0 || given > most) {
    throw Error(ErrorKind::Plugin, "{} gave {} as {}", strategy_->culprit, given, what);
  }
  return given;
}

// A set is known by its members' names, in any order.
double Revision::error_in(const SetQuestion& question, std::span<const std::string> names) const {
  if (deviation_ == 0) {
    return 1;
  }
  if (question.set.size() == 1 && question.relations()[0].filters.empty()) {
    return 1;
  }
  Digest identity = 0;
  for (const size_t relation : question.set) {
    identity += digest(seed_, digest(names[relation]));
  }
  const double joins = std::max(static_cast<double>(question.set.size()) - 1, 1.0);
  return std::exp(deviation_ * std::sqrt(joins) * normal_from(identity));
}

}  // namespace crosswind
