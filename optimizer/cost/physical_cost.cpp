#include "optimizer/cost/physical_cost.h"

#include <algorithm>
#include <cmath>

#include "optimizer/sideways/join_filters.h"
#include "optimizer/sideways/legality.h"

namespace crosswind {
namespace {

// Nanoseconds for each row, or for each word of it.
constexpr double kBuild = 2.5;
constexpr double kBuildKeysOnly = 1.5;  // Setting a bit.
constexpr double kBuildUnsorted = 2.5;  // An atomic write that neighbouring keys do not share.
constexpr double kBuildSlots = 14;      // The counting sort that hashed or repeated keys need.
constexpr double kStoreWord = 1;
constexpr double kBitmapWord = 1.5;  // Clearing, counting and ranking it.
constexpr double kExactFilter = 0.5;
constexpr double kBloomFilter = 1.5;
constexpr double kProbe = 1.5;
constexpr double kProbeHashed = 3;
constexpr double kProbeDuplicates = 3;
constexpr double kCacheMiss = 7;
constexpr double kMatch = 1;
constexpr double kResidual = 2;
constexpr double kGatherWord = 0.4;
constexpr double kOutput = 0.5;
constexpr double kMaterialize = 2;
constexpr double kScanColumn = 0.3;
constexpr double kGroup = 4;
constexpr double kGroupHashed = 3;
constexpr double kGroupCell = 0.7;    // A key or an accumulator.
constexpr double kReduceCell = 0.15;  // An accumulator that stays in a register.
constexpr double kGroupString = 5;
constexpr double kMergeBuild = 3;
constexpr double kMergeProbe = 3.5;
constexpr double kSort = 25;
constexpr double kSortWord = 3;

constexpr double kLargestDenseSpan = 0x1p27;
// Random accesses begin to miss at this size, and all do at 64 times it.
constexpr double kCachedBytes = 0x1p19;

double miss_share(double bytes) {
  return bytes <= kCachedBytes ? 0 : std::min(std::log2(bytes / kCachedBytes) / 6, 1.0);
}

// The bits of a bitmap with one for each possible key.
double span_of(const ColumnEstimate& key) {
  return key.range ? static_cast<double>(key.range->span()) + 1 : kMostRows;
}

bool is_dense(double span, double keys) { return span <= std::max(kLargestDenseSpan, 128 * keys); }

double filter_cost(double span, double keys, bool probe_sorted) {
  const bool exact = is_dense(span, keys);
  const double misses = probe_sorted ? 0 : miss_share(exact ? span / 8 : 2 * keys);
  // A filter's accesses are independent, so their misses overlap.
  return (exact ? kExactFilter : kBloomFilter) + misses * kCacheMiss / 2;
}

// A join's keys, seen from one choice of build side.
struct Keys {
  double selectivity = 1;
  double distinct = 1;  // In the build.
  double span = 1;      // The possible keys, if they were packed into one integer.
  bool duplicates = false;
  bool build_sorted = false;
  bool probe_sorted = false;
  double filter_cost = 0;  // For each probe row.
  double passing = 1;      // The share of probe rows that the join filters leave.
};

// Of the key and the columns in the set that it has been equated with, the one with fewest values.
TermId narrowest(const JoinSizes& sizes, const JoinStep::Key& key, TermId own,
                 const RelationSet& set) {
  if (key.equivalents != nullptr) {
    for (const TermId member : key.equivalents->members) {
      if (set.intersects(sizes.graph.terms[member].relations) &&
          sizes.estimates.term(member).distinct < sizes.estimates.term(own).distinct) {
        own = member;
      }
    }
  }
  return own;
}

Keys keys_of(const SizedJoin& join, Side side) {
  const JoinStep& step = join.step;
  const JoinGraph& graph = join.sizes.graph;
  SetEstimator& estimates = join.sizes.estimates;
  const JoinFlow& build = join.input(side);
  const JoinFlow& probe = join.input(other(side));
  const RelationSet& set = step.input(side);
  const bool may_filter = drops_unmatched_rows(step.kind(), other(side));
  const auto arrives_sorted = [&](TermId term, const JoinFlow& input) {
    return estimates.term(term).sorted && graph.terms[term].relations.contains(input.largest);
  };
  Keys keys;
  for (const JoinStep::Key& key : step.keys) {
    const TermId built = key.term(side);
    const TermId probed = key.term(other(side));
    const double selectivity = estimates.equality(built, probed);
    const double distinct =
        std::min(estimates.distinct(narrowest(join.sizes, key, built, set), set), build.rows);
    const double span = span_of(estimates.term(built));
    keys.selectivity *= selectivity;
    keys.distinct = std::min(keys.distinct * distinct, build.rows);
    keys.span = std::min(keys.span * span, kMostRows);
    if (step.keys.size() == 1) {
      // One repeated key is enough to need slots, so even a few expected ones count.
      const size_t relation = graph.terms[built].relations.lowest();
      keys.duplicates = estimates.relation(relation).rows > 1.001 * estimates.term(built).distinct;
      keys.build_sorted = arrives_sorted(built, build);
      keys.probe_sorted = arrives_sorted(probed, probe);
    }
    const double passing = distinct * selectivity;
    if (may_filter && key.nulls == NullMatch::Never && passing <= kMostPassing &&
        join.sizes.is_filterable(probed)) {
      keys.filter_cost += keys.passing * filter_cost(span, distinct, arrives_sorted(probed, probe));
      keys.passing *= passing;
    }
  }
  keys.duplicates = keys.duplicates || build.rows > 1.1 * keys.distinct;
  return keys;
}

// One way to do one join. All algorithms build, probe and give pairs; they differ in the index.
class JoinCost {
 public:
  JoinCost(const SizedJoin& join, Technique technique, const Keys& keys)
      : join_(join),
        side_(technique.build),
        keys_(keys),
        build_(join.input(side_)),
        probe_(join.input(other(side_))),
        merges_(technique.algorithm == JoinAlgorithm::Merge),
        has_residual_(
            !join.step.residual.empty() ||
            (technique.algorithm == JoinAlgorithm::NestedLoops && !join.step.keys.empty()) ||
            (merges_ && join.step.keys.size() > 1)),
        keys_only_(!passes_on_right(join.step.kind()) && side_ == Side::Right && !has_residual_),
        duplicates_(keys.duplicates && !keys_only_) {}

  double total() const {
    const Index index = merges_ ? sorted_index() : hashed_index();
    const double per_build = keys_only_ ? kBuildKeysOnly : kBuild + build_.width * kStoreWord;
    const double per_probe = kProbe + index.per_probe + (duplicates_ ? kProbeDuplicates : 0);
    return inner_work(side_) + build_.rows * (per_build + index.per_build) + index.fixed +
           probe_.ungrouped_rows * keys_.filter_cost +
           keys_.passing * (inner_work(other(side_)) + probe_.rows * per_probe) + pairs() +
           output();
  }

 private:
  struct Index {
    double fixed = 0;
    double per_build = 0;
    double per_probe = 0;
  };

  Index hashed_index() const {
    const bool hashed = !is_dense(keys_.span, build_.rows);
    const double index_bytes = hashed ? 16 * keys_.distinct : keys_.span / 4;
    const double row_bytes = keys_only_ ? 0 : 8 * build_.width * build_.rows;
    const double miss = kCacheMiss * miss_share(index_bytes + row_bytes);
    return {hashed ? 0 : std::min(keys_.span / 64, build_.rows + probe_.rows) * kBitmapWord,
            (hashed || duplicates_ ? kBuildSlots : 0) +
                (keys_.build_sorted && !hashed ? 0 : kBuildUnsorted + miss),
            (hashed ? kProbeHashed : 0) + (keys_.probe_sorted && !hashed ? 0 : miss)};
  }

  static Index sorted_index() { return {0, kMergeBuild, kMergeProbe}; }

  double inner_work(Side side) const {
    if (join_.step.input(side).size() > 1) {
      return 0;
    }
    const JoinSizes::InnerWork& work = join_.sizes.inner_work(join_.input(side).largest);
    return work.scanned_cells * kScanColumn + work.grouped_rows * kGroup +
           work.probed_rows * kProbe;
  }

  double pairs() const {
    const JoinKind kind = join_.step.kind();
    // The parts of a composite key are not independent, but an inner join's output bounds its
    // pairs.
    const double count = std::max(build_.rows * probe_.rows * keys_.selectivity,
                                  kind == JoinKind::Inner ? join_.output.rows : 0);
    // Several matches for one probe row make copies of it.
    const double words =
        passes_on_right(kind) ? build_.width + (duplicates_ ? probe_.width : 0) : 0;
    return count *
           ((keys_only_ ? 0 : kMatch + (has_residual_ ? kResidual : 0)) + words * kGatherWord);
  }

  double output() const {
    const bool materializes = join_.step.kind() == JoinKind::Full ||
                              (join_.step.kind() == JoinKind::Left && side_ == Side::Left);
    return join_.output.rows *
           (kOutput + (materializes ? kMaterialize + join_.output.width * kStoreWord : 0));
  }

  const SizedJoin& join_;
  Side side_;
  const Keys& keys_;
  const JoinFlow& build_;
  const JoinFlow& probe_;
  bool merges_;
  bool has_residual_;
  bool keys_only_;
  bool duplicates_;
};

class PhysicalCost : public CostModel {
 public:
  void price(const SizedJoin& join, std::span<LocalJoin> ways) const override {
    std::array<std::optional<Keys>, 2> by_side;
    for (LocalJoin& way : ways) {
      const Side side = way.technique.build;
      std::optional<Keys>& known = by_side[input_of(side)];
      Keys keys = known ? *known : known.emplace(keys_of(join, side));
      if (way.technique.algorithm == JoinAlgorithm::NestedLoops && !join.step.keys.empty()) {
        // Were it trusted that one row is built, a wrong guess would make the join quadratic.
        keys = {.duplicates = true};
      } else if (way.technique.algorithm == JoinAlgorithm::Merge) {
        const JoinStep::Key& key = join.step.keys[way.technique.key];
        keys.selectivity = join.sizes.estimates.equality(key.left, key.right);
      }
      way.cost = JoinCost(join, way.technique, keys).total();
      way.passing = keys.passing;
    }
  }

  double grouping(const Aggregate& aggregate, const RelationEstimate& input,
                  double groups) const override;

  bool is_time() const override { return true; }
  double sort(double rows, double width) const override {
    return rows * (kSort + width * kSortWord);
  }

  // The smaller input is built at best, and each row of the other is filtered or probed.
  double least_join(const JoinFlow& left, const JoinFlow& right,
                    const JoinFlow& output) const override {
    const auto [fewer, more] = std::minmax(left.rows, right.rows);
    return fewer * kBuildKeysOnly + more * kExactFilter + output.rows * kOutput;
  }
  double least_plan(const JoinFlow& output) const override {
    return output.relation_rows * kExactFilter + output.rows * kOutput;
  }
};

double PhysicalCost::grouping(const Aggregate& aggregate, const RelationEstimate& input,
                              double groups) const {
  constexpr double kMostCoded = 30'000;
  constexpr double kLargestDirectSpan = 0x1p22;
  if (aggregate.keys.empty()) {
    return kReduceCell * static_cast<double>(aggregate.outputs.size());
  }
  double cost = 1;
  double span = 1;
  for (const ColumnRef column : aggregate.keys) {
    const ColumnEstimate key = input.values_of(make_column(column));
    const bool is_text = column.type == kVarchar;
    const bool is_coded = is_text && key.domain <= kMostCoded;
    cost += is_text && !is_coded ? kGroupString : kGroupCell;
    span = std::min(span * (is_coded ? key.domain : span_of(key)), kMostRows);
  }
  const auto cells = static_cast<double>(aggregate.keys.size() + aggregate.outputs.size());
  const bool is_hashed = aggregate.algorithm == GroupingAlgorithm::Hash;
  const double miss = is_hashed ? kCacheMiss * miss_share(groups * 8 * cells) : 0;
  // A partial grouping takes a direct table only if that is sure to merge rows on each thread.
  constexpr double kRowsPerPartialKey = 16;
  const double most_keys = input.rows / (aggregate.partial ? kRowsPerPartialKey : 1);
  const bool is_direct = !is_hashed || span <= std::min(kLargestDirectSpan, most_keys);
  // A direct table also counts each key's rows.
  return cost + kGroupCell * static_cast<double>(aggregate.outputs.size()) +
         (is_direct ? kGroupCell + miss / 2 : kGroupHashed + 2 * miss);
}

}  // namespace

std::unique_ptr<CostModel> make_physical_cost(const Settings& /*settings*/) {
  return std::make_unique<PhysicalCost>();
}

std::vector<const Setting*> physical_cost_settings() { return {}; }

}  // namespace crosswind
