// Making and testing each kind of join filter, by the number of keys. Items are keys or tests.
#include <benchmark/benchmark.h>

#include <random>

#include "exec/steps/filter_builder.h"

namespace crosswind {
namespace {

constexpr int64_t kValuesPerKey = 16;

std::vector<int64_t> random_keys(size_t count, int64_t span, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<int64_t> keys(count);
  std::ranges::generate(keys, [&] { return static_cast<int64_t>(random() % span); });
  return keys;
}

JoinFilter filter_of(const std::vector<int64_t>& keys, FilterKinds kinds) {
  FilterBuilder builder({.range = {0, std::ssize(keys) * kValuesPerKey}}, kinds, {keys.size(), 0},
                        1, nullptr);
  builder.add(0, keys);
  return std::move(builder).finish();
}

void make_filter(benchmark::State& state, FilterKinds kinds) {
  const auto keys = random_keys(state.range(0), state.range(0) * kValuesPerKey, 1);
  for (auto _ : state) {
    benchmark::DoNotOptimize(filter_of(keys, kinds));
  }
  state.SetItemsProcessed(state.iterations() * state.range(0));
}

void test_filter(benchmark::State& state, FilterKinds kinds) {
  const int64_t span = state.range(0) * kValuesPerKey;
  const ValueSet set = filter_of(random_keys(state.range(0), span, 1), kinds).values;
  const auto tested = random_keys(1 << 16, span, 2);
  for (auto _ : state) {
    benchmark::DoNotOptimize(
        std::ranges::count_if(tested, [&](int64_t key) { return set.may_contain(key); }));
  }
  state.SetItemsProcessed(state.iterations() * std::ssize(tested));
}

const bool kRegistered = [] {
  constexpr std::pair<const char*, FilterKinds> kKinds[] = {{"minmax", {.minmax = true}},
                                                            {"in_list", {.list = true}},
                                                            {"bitmap", {.bitmap = true}},
                                                            {"bloom", {.bloom = true}}};
  for (const auto& [name, kinds] : kKinds) {
    for (const auto& [verb, run] : {std::pair("make/", &make_filter), {"test/", &test_filter}}) {
      benchmark::RegisterBenchmark((std::string(verb) + name).c_str(), run, kinds)
          ->RangeMultiplier(64)
          ->Range(64, 1 << 24);
    }
  }
  return true;
}();

}  // namespace
}  // namespace crosswind
