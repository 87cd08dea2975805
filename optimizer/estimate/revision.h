// Puts one statement's questions to the chosen estimator, checks its answers, and adds to them the
// error that `estimation_error` asks for.
#pragma once

#include "optimizer/estimate/method.h"

namespace crosswind {

extern const Setting kEstimationError;

class Revision {
 public:
  // Leaves every guess of `hybrid` as it is.
  Revision() = default;
  explicit Revision(const EstimationContext& context);

  Basis basis() const { return method_.basis; }
  // If not, there is no need to make up the question.
  bool revises_sets() const { return method_.rows || deviation_ > 0; }

  double answer(const FilterQuestion& question) const;
  // The names are those of all the graph's relations.
  double answer(const SetQuestion& question, std::span<const std::string> names) const;
  double answer(const OperatorQuestion& question) const;

 private:
  template <class Question>
  double ask(const std::function<double(const Question&)>& method, const Question& question,
             std::string_view what, double most) const;
  double error_in(const SetQuestion& question, std::span<const std::string> names) const;

  const Strategy<MakeEstimator>* strategy_ = nullptr;
  EstimationMethod method_;
  double deviation_ = 0;  // Of the logarithm of the error in one join.
  uint64_t seed_ = 0;
};

}  // namespace crosswind
