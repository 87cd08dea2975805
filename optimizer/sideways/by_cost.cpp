// `sip = auto`: the filters of lookahead that pay, and then the transfers that add enough to them.
//
// Lookahead cannot help a build side, which runs before the probe side that would filter it. A
// transfer can, at the price of one more pass over its source. That source may in turn be reduced
// by transfers from smaller tables, as region reduces nation and nation reduces supplier.
//
// On several workers a transfer also spares exchanges the rows that it drops, and has to be merged.
#include <algorithm>
#include <map>

#include "optimizer/sideways/strategies.h"

namespace crosswind::sip {
namespace {

// Rough nanoseconds of one thread.
constexpr double kPass = 60'000;
constexpr double kTestValue = 0.4;
constexpr double kTestText = 5;
constexpr double kInsertKey = 2;
constexpr double kInsertHash = 8;
constexpr double kProbeRow = 2;
constexpr double kStoreRow = 10;

constexpr double kMostPassingTransfer = 0.5;
// A transfer's cost is certain, and its gain is a guess.
constexpr double kLeastReturn = 2;

double table_rows(const NodePtr& scan) {
  return static_cast<double>(scan->as<Scan>()->table->version->rows());
}

// What the operators between the scan and the top of the sub-plan spend on its rows, up to the
// first that stores them. Nothing if the scan is not in it.
struct Path {
  double work = 0;
  bool stored = false;
};

std::optional<Path> path_to(const NodePtr& scan, const NodePtr& node) {
  if (node == scan) {
    return Path();
  }
  for (size_t input = 0; input < node->inputs.size(); ++input) {
    if (std::optional<Path> path = path_to(scan, node->inputs[input])) {
      const auto* join = node->as<PhysicalJoin>();
      if (!path->stored) {
        path->stored = join != nullptr
                           ? input == input_of(join->build)
                           : !node->as<Map>() && !node->as<Filter>() && !node->as<Fetch>();
        path->work += node->inputs[input]->estimate.rows * (path->stored ? kStoreRow : kProbeRow);
      }
      return path;
    }
  }
  return std::nullopt;
}

class Choice {
 public:
  explicit Choice(Placement& placement) : placement_(placement) {
    for (const NodePtr& join : placement.joins()) {
      for (Transfer& transfer : Placement::transfers_across(join)) {
        candidates_.push_back({std::move(transfer)});
      }
    }
    // Only a smaller table reduces a source, so in this order each candidate follows its inputs.
    std::ranges::stable_sort(candidates_, {}, [](const Candidate& candidate) {
      return table_rows(candidate.transfer.source);
    });
    for (Candidate& candidate : candidates_) {
      estimate(candidate);
    }
  }

  void add_those_that_pay() {
    std::multimap<double, Candidate*, std::greater<>> by_gain;
    for (Candidate& candidate : candidates_) {
      if (candidate.passing <= kMostPassingTransfer) {
        by_gain.emplace(gain_of(candidate) - kLeastReturn * cost_of(candidate), &candidate);
      }
    }
    for (const auto& [first_gain, candidate] : by_gain) {
      if (first_gain > 0 && gain_of(*candidate) > kLeastReturn * cost_of(*candidate)) {
        choose(*candidate);
      }
    }
    for (const Candidate& candidate : candidates_) {
      if (candidate.chosen) {
        placement_.add_transfer(candidate.transfer);
      }
    }
  }

 private:
  struct Candidate {
    Transfer transfer;
    std::vector<Candidate*> inputs;  // The best into each column of its source.
    double source_share = 1;
    double passing = 1;
    bool chosen = false;
  };

  void estimate(Candidate& candidate) {
    const Transfer& transfer = candidate.transfer;
    std::map<ColumnId, Candidate*> best;
    for (Candidate& input : std::span(candidates_.data(), &candidate)) {
      if (input.transfer.target == transfer.source && input.transfer.source != transfer.target &&
          input.passing <= kMostPassingTransfer &&
          table_rows(input.transfer.source) < table_rows(transfer.source)) {
        Candidate*& kept = best[input.transfer.target_columns[0].id];
        kept = kept != nullptr && kept->passing <= input.passing ? kept : &input;
      }
    }
    for (const auto& [column, input] : best) {
      candidate.inputs.push_back(input);
      candidate.source_share *= input->passing;
    }
    ExprList keys;
    std::ranges::transform(transfer.source_columns, std::back_inserter(keys), make_column);
    candidate.passing = placement_.passing(transfer.source, candidate.source_share, keys,
                                           transfer.target, transfer.target_columns);
  }

  double cost_of(const Candidate& candidate) const {
    if (candidate.chosen) {
      return 0;
    }
    const auto& [join, side, source, target, columns, target_columns] = candidate.transfer;
    const bool hashed = columns.size() > 1 || !columns[0].type.stored_as_integer();
    const auto tests =
        static_cast<double>(source->as<Scan>()->predicates.size() + candidate.inputs.size());
    double cost =
        kPass + table_rows(source) * kTestValue * tests +
        source->estimate.rows * candidate.source_share * (hashed ? kInsertHash : kInsertKey) +
        target->estimate.rows * (hashed ? kTestText : kTestValue);
    if (!source->as<Scan>()->table->definition.segmentation.replicated) {
      cost += placement_.merging_cost(source->estimate.rows * candidate.source_share);
    }
    for (const Candidate* input : candidate.inputs) {
      cost += cost_of(*input);
    }
    return cost;
  }

  // Filters on one column are taken to overlap, and those on different columns to be independent.
  double gain_of(const Candidate& candidate) const {
    const auto& [join, side, source, target, source_columns, columns] = candidate.transfer;
    std::map<ColumnId, double> passing;
    const auto share_with = [&](ColumnId column, double filter) {
      double& least = passing.try_emplace(column, 1).first->second;
      least = std::min(least, filter);
      double share = 1;
      for (const auto& [other_column, other_filter] : passing) {
        share *= other_filter;
      }
      return share;
    };
    double before = 1;
    for (const Placement::Target& filter : placement_.targets_in(target)) {
      before = share_with(filter.filter.columns[0], filter.passing);
    }
    for (const Candidate& earlier : candidates_) {
      if (earlier.chosen && earlier.transfer.target == target) {
        before = share_with(earlier.transfer.target_columns[0].id, earlier.passing);
      }
    }
    return (before - share_with(columns[0].id, candidate.passing)) *
           (path_to(target, join)->work + placement_.moving_cost(target, join));
  }

  static void choose(Candidate& candidate) {
    candidate.chosen = true;
    for (Candidate* input : candidate.inputs) {
      choose(*input);
    }
  }

  Placement& placement_;
  std::vector<Candidate> candidates_;
};

}  // namespace

void by_cost(Placement& placement) {
  lookahead_by_cost(placement);
  // Choosing takes time that is quadratic in the pairs of joined tables.
  constexpr size_t kMostJoins = 64;
  const auto could_repay_a_pass = [](const NodePtr& join) {
    return std::ranges::any_of(join->inputs, [](const NodePtr& input) {
      return input->estimate.rows * kStoreRow > kLeastReturn * kPass;
    });
  };
  if (placement.joins().size() <= kMostJoins &&
      std::ranges::any_of(placement.joins(), could_repay_a_pass)) {
    Choice(placement).add_those_that_pay();
  }
}

}  // namespace crosswind::sip
