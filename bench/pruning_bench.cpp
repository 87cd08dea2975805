// Judging 100,000 partitions on one thread. They are only statistics, and have no files.
#include <benchmark/benchmark.h>

#include <algorithm>

#include "core/error.h"
#include "core/hash.h"
#include "plan/pruning.h"

namespace crosswind {
namespace {

constexpr int64_t kPartitions = 100'000;
constexpr int64_t kRows = 1000;
enum : ColumnId { kClustered, kScattered, kShuffled };

struct NoRows : ChunkSource {
  std::shared_ptr<ChunkCache> cache() const override { return shared; }
  Block read(uint64_t /*partition*/, size_t /*column*/, uint32_t /*rows*/) const override {
    throw InternalError("pruning reads no rows");
  }
  double distinct_estimate(size_t /*column*/) const override { return kPartitions * kRows; }

  std::shared_ptr<ChunkCache> shared = std::make_shared<ChunkCache>(0);
};

// The partitions of `scattered` are as narrow as those of `clustered`, but in no order. That is
// the worst case, since no run of them can be settled at once.
Scan make_scan() {
  const auto source = std::make_shared<NoRows>();
  Partitions partitions;
  for (int64_t number = 0; number < kPartitions; ++number) {
    const auto place = static_cast<int64_t>(hash_value(number) % kPartitions);
    PartitionDirectory directory{.rows = kRows};
    for (const Range range : {Range{number * kRows, (number + 1) * kRows - 1},
                              Range{place * kRows, (place + 1) * kRows - 1},
                              Range{place % kRows, kPartitions * kRows - place}}) {
      directory.columns.push_back({.statistics = {.range = range}});
    }
    partitions.push_back(std::make_shared<Partition>(source, number, std::move(directory)));
  }
  Scan scan;
  TableDefinition definition;
  for (const ColumnId id : {kClustered, kScattered, kShuffled}) {
    definition.columns.push_back({std::to_string(id), kBigInt});
    scan.columns.push_back({{id, kBigInt}, id});
  }
  scan.table = std::make_shared<Table>(
      definition, std::make_shared<TableVersion>(std::vector(3, kBigInt), std::move(partitions)));
  return scan;
}

ExprPtr number(int64_t value) { return make_constant(Value::of(kBigInt, value)); }
ExprPtr column(ColumnId id) { return make_column({id, kBigInt}); }

ExprList between(const ExprPtr& value) {
  return {make_compare(Comparison::GreaterEqual, value, number(40'000'500)),
          make_compare(Comparison::Less, value, number(41'000'500))};
}

ExprList among_a_thousand(ColumnId id) {
  ExprList list;
  for (int64_t item = 0; item < 1000; ++item) {
    list.push_back(number(item * kPartitions));
  }
  return {make_in(column(id), std::move(list))};
}

void prune(benchmark::State& state, const ExprList& predicates) {
  static const Scan kScan = make_scan();
  Scan scan = kScan;
  scan.predicates = predicates;
  Settings settings;
  settings.set(kThreads, "1");
  QueryContext context(settings);
  // The first use of a column also builds its zone map.
  state.counters["skipped"] =
      static_cast<double>(std::ranges::count_if(judge_partitions(scan, {}, context), is_skipped));
  for (auto _ : state) {
    benchmark::DoNotOptimize(judge_partitions(scan, {}, context));
  }
  state.SetItemsProcessed(state.iterations() * kPartitions);
}

BENCHMARK_CAPTURE(prune, clustered, between(column(kClustered)));
BENCHMARK_CAPTURE(prune, scattered, between(column(kScattered)));
BENCHMARK_CAPTURE(prune, shuffled, between(column(kShuffled)));
BENCHMARK_CAPTURE(prune, in_list, among_a_thousand(kClustered));
BENCHMARK_CAPTURE(prune, expression,
                  between(make_arithmetic(Arithmetic::Multiply, column(kClustered), number(2))));
BENCHMARK_CAPTURE(prune, hopeless_expression,
                  {make_compare(Comparison::Equal,
                                make_arithmetic(Arithmetic::Modulo, column(kClustered), number(7)),
                                number(3))});

}  // namespace
}  // namespace crosswind
