// A cost model: the rows that a join touches, where to build one counts as much as to probe three.
//
//   load 'librows_touched.so'; set cost_model = 'rows_touched';
#include <cmath>

#include "engine/plugin.h"
#include "optimizer/cost/cost_model.h"

namespace {

using namespace crosswind;

double rows_touched(JoinAlgorithm algorithm, double built, double probing) {
  switch (algorithm) {
    case JoinAlgorithm::Hash:
      return 3 * built + probing;
    case JoinAlgorithm::Merge:  // With its sorts.
      return built * std::log2(built + 2) + probing * std::log2(probing + 2);
    case JoinAlgorithm::NestedLoops:
      break;
  }
  return 3 * built + built * probing;
}

class RowsTouched : public CostModel {
 public:
  void price(const SizedJoin& join, std::span<LocalJoin> ways) const override {
    for (LocalJoin& way : ways) {
      const bool builds_left = way.technique.build == Side::Left;
      const double built = builds_left ? join.left.rows : join.right.rows;
      const double probing = builds_left ? join.right.rows : join.left.rows;
      way.cost = rows_touched(way.technique.algorithm, built, probing) + join.output.rows;
    }
  }

  // Lets branch and bound rule out a set whose result alone costs too much.
  double least_plan(const JoinFlow& output) const override { return output.rows; }
};

}  // namespace

CROSSWIND_PLUGIN(registry) {
  registry.add(kCostModel, "rows_touched", "the rows that joins build, probe and give",
               [](const Settings&) { return std::make_unique<RowsTouched>(); });
}
