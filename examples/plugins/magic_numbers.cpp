// An estimator: each filter keeps a fixed share of the rows, as System R assumed where it had no
// index (Selinger et al., 1979). Joins and groupings are left to the engine.
//
//   load 'libmagic_numbers.so'; set estimator = 'magic_numbers';
#include "engine/plugin.h"
#include "optimizer/estimate/method.h"

namespace {

using namespace crosswind;

double selectivity(const FilterQuestion& filter) {
  double share = 1;
  for (const ExprPtr& conjunct : filter.conjuncts) {
    const bool is_equality =
        conjunct->kind == ExprKind::Compare && conjunct->comparison == Comparison::Equal;
    share /= is_equality ? 10 : 3;
  }
  return share;
}

}  // namespace

CROSSWIND_PLUGIN(registry) {
  registry.add(kEstimator, "magic_numbers", "a tenth for an equality, a third for any other filter",
               [](const EstimationContext&) {
                 return EstimationMethod{.basis = Basis::Metadata, .selectivity = selectivity};
               });
}
