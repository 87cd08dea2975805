// Every kind of join filter: it passes its keys, also once it has been merged or written out.
#include <gmock/gmock.h>

#include <random>

#include "core/error.h"
#include "exec/steps/filter_builder.h"

namespace crosswind {
namespace {

using Keys = std::vector<int64_t>;

constexpr FilterKinds kKinds[] = {
    {.minmax = true}, {.list = true}, {.bitmap = true}, {.bloom = true}, {true, true, true, true}};

Keys random_keys(std::mt19937_64& random, size_t count, int64_t first, int64_t span) {
  Keys keys(count);
  std::ranges::generate(keys, [&] { return first + static_cast<int64_t>(random() % span); });
  return keys;
}

// Two threads each add half.
JoinFilter filter_of(const Keys& keys, FilterKinds kinds, Range range) {
  FilterBuilder builder({.scales = {0}, .range = range}, kinds, {keys.size(), 0}, 2, nullptr);
  builder.add(0, std::span(keys).first(keys.size() / 2));
  builder.add(1, std::span(keys).subspan(keys.size() / 2));
  return std::move(builder).finish();
}

size_t passing(const JoinFilter& filter, const Keys& keys) {
  return std::ranges::count_if(keys, [&](int64_t key) { return filter.values.may_contain(key); });
}

TEST(JoinFilter, TakesTheKindsThatSuitItsKeys) {
  std::mt19937_64 random(1);
  const FilterKinds all = kKinds[4];
  const Range wide = kBigInt.range();
  const Keys many = random_keys(random, 10'000, 0, INT64_MAX);
  EXPECT_EQ(filter_of({3, 9}, all, {0, 100}).kinds(), "minmax+bitmap");
  EXPECT_EQ(filter_of({3, 5, 4, 4}, all, {0, 100}).kinds(), "minmax");
  EXPECT_EQ(filter_of({3, 9}, all, wide).kinds(), "minmax+bloom+in_list");
  EXPECT_EQ(filter_of(many, all, wide).kinds(), "minmax+bloom");
  EXPECT_EQ(filter_of(many, {.list = true, .bitmap = true}, wide).kinds(), "in_list");
  EXPECT_EQ(filter_of({3, 4}, {.bitmap = true}, {0, 100}).kinds(), "bitmap");
}

TEST(JoinFilter, OfBloomPassesFewOtherKeysEvenIfItWasMadeForFarMore) {
  std::mt19937_64 random(2);
  const Keys keys = random_keys(random, 20'000, 0, INT64_MAX);
  FilterBuilder builder({}, {.bloom = true}, {5'000'000, 0}, 1, nullptr);
  builder.add(0, keys);
  const JoinFilter filter = std::move(builder).finish();
  EXPECT_LE(filter.bytes(), 4 * keys.size());
  EXPECT_EQ(passing(filter, keys), keys.size());
  EXPECT_LT(passing(filter, random_keys(random, 100'000, 0, INT64_MAX)), 1000);
}

TEST(JoinFilter, ThatIsExactKnowsWhichRangesHoldAKey) {
  for (const FilterKinds kinds : {kKinds[1], kKinds[2]}) {
    const ValueSet set = filter_of({-5, 64, 300}, kinds, {-10, 1000}).values;
    EXPECT_TRUE(set.may_overlap({-100, -5}));
    EXPECT_TRUE(set.may_overlap({64, 64}));
    EXPECT_FALSE(set.may_overlap({-4, 63}));
    EXPECT_FALSE(set.may_overlap({65, 299}));
    EXPECT_FALSE(set.may_overlap({301, 5000}));
  }
}

TEST(JoinFilter, MergedFromAnyKindsAndReadBackPassesAllKeys) {
  std::mt19937_64 random(3);
  for (int round = 0; round < 400; ++round) {
    Keys keys[2];
    JoinFilter parts[2];
    for (size_t part = 0; part < 2; ++part) {
      const int64_t first = static_cast<int64_t>(random() % 4000) - 2000;
      const int64_t span = random() % 2 == 0 ? 3000 : int64_t{1} << 60;
      keys[part] = random_keys(random, random() % 4 * random() % 300, first, span);
      const JoinFilter made = filter_of(keys[part], kKinds[random() % 5], {first, first + span});
      parts[part] = JoinFilter::deserialize(made.serialize(), nullptr);
      EXPECT_EQ(parts[part].serialize(), made.serialize());
    }
    const JoinFilter merged = merge(parts[0], parts[1], nullptr);
    EXPECT_EQ(passing(merged, keys[0]) + passing(merged, keys[1]), merged.keys);
  }
}

TEST(JoinFilter, MergedFromExactOnesIsExact) {
  const JoinFilter merged = merge(filter_of({1, 7}, kKinds[2], {0, 10}),
                                  filter_of({7, 500}, kKinds[1], {0, 1000}), nullptr);
  EXPECT_EQ(passing(merged, {1, 7, 500}), 3);
  EXPECT_EQ(passing(merged, {0, 2, 6, 8, 499, 501}), 0);
}

TEST(JoinFilter, KeepsTheBoundsOfFloatsWithNaNAsTheGreatest) {
  const auto of = [](std::vector<double> values) {
    FilterBuilder builder({.hashed = true}, kKinds[0], {}, 1, nullptr);
    builder.add(0, Keys(values.size()));
    builder.add_bounds<double>(0, values);
    return JoinFilter::deserialize(std::move(builder).finish().serialize(), nullptr);
  };
  const JoinFilter merged = merge(of({2, NAN}), of({-1, 5}), nullptr);
  EXPECT_EQ(merged.bounds->min_double, -1);
  EXPECT_TRUE(std::isnan(merged.bounds->max_double));
}

TEST(JoinFilter, ThatIsCutShortIsRefused) {
  const std::string bytes = filter_of({3, 9}, kKinds[4], kBigInt.range()).serialize();
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(JoinFilter::deserialize(bytes.substr(0, size), nullptr), InternalError);
  }
}

}  // namespace
}  // namespace crosswind
