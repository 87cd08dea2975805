// What an estimator is, built in or plugged in: the statistics that the engine's own guesses are to
// rest on, and answers to any of three questions, which replace those guesses.
//
//   kEstimator.add(settings, {"gloomy", "doubles each join", [](const EstimationContext&) {
//     return EstimationMethod{.rows = [](const SetQuestion& joined) {
//       return joined.guess * std::pow(2, joined.set.size() - 1);
//     }};
//   }});
//
// An answer that is negative or not finite is an error. Fewer rows than one count as one.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/strategy.h"
#include "optimizer/estimate/aids.h"
#include "optimizer/estimate/relation_estimate.h"
#include "optimizer/graph/join_graph.h"
#include "optimizer/optimizer_profile.h"

namespace crosswind {

// Which share of a table's rows pass these conjuncts? Asked of any part of a filter that reads one
// table, so perhaps of several parts of one filter.
struct FilterQuestion {
  const Table& table;
  const ExprList& conjuncts;
  const RelationEstimate& input;  // Has each column that they read, with its index in the table.
  double guess = 0;
};

// How many rows has the join of these relations, after their filters? Asked of each scan of a
// table, as a set of one, and once of each larger set that a search considers.
struct SetQuestion {
  struct Member {
    std::string name;  // As in hints.
    TablePtr table;    // Null unless it is a scan of one.
    ExprList filters;
    double rows = 0;  // After them: the answer for it alone, or the guess while that is asked.
  };

  std::vector<Member> relations() const;
  // Those of the joins between them, of any kind, equalities that others imply left out.
  ExprList predicates() const;

  const Plan& plan;
  const JoinGraph& graph;
  std::span<const RelationEstimate> estimates;  // Of each of the graph's relations.
  RelationSet set;
  double guess = 0;  // It rests on the answers for single relations, and on no other set's.
};

// How many rows does this grouping, filter or other operator give? Asked of all but scans and the
// joins that a search has chosen, each after its inputs.
struct OperatorQuestion {
  const Plan& plan;
  const NodePtr& node;
  double guess = 0;
};

// A question that it leaves empty is answered by the guess, at no cost.
struct EstimationMethod {
  Basis basis = Basis::Both;
  std::function<double(const FilterQuestion&)> selectivity;
  std::function<double(const SetQuestion&)> rows;
  std::function<double(const OperatorQuestion&)> operator_rows;
};

// All of it outlives the method.
struct EstimationContext {
  QueryContext& query;
  const EstimationAids& aids;
  OptimizerProfile& profile;
};

// Called once for each statement.
using MakeEstimator = std::function<EstimationMethod(const EstimationContext&)>;

extern const StrategySetting<MakeEstimator> kEstimator;

std::vector<const Setting*> estimation_settings();

}  // namespace crosswind
