#include "exec/steps/filter_builder.h"

#include <numeric>

namespace crosswind {

FilterKinds FilterKinds::allowed(const Settings& settings, const JoinFilterSource& source) {
  const auto allows_set = [&](std::string_view kind) {
    return !source.bounds_only && !settings.lists(kDisabledFilters, kind);
  };
  const bool minmax = !settings.lists(kDisabledFilters, "minmax");
  if (!source.bounds_only && has_plugin_filter_kinds(settings)) {
    return {.minmax = minmax, .list = true};
  }
  return {minmax, allows_set("in_list"), allows_set("bitmap"), allows_set("bloom")};
}

FilterBuilder::FilterBuilder(FilterKeyShape shape, FilterKinds kinds, Sizes sizes, size_t threads,
                             MemoryBudget* budget)
    : shape_(std::move(shape)),
      kinds_(kinds),
      parts_(sizes.parts),
      budget_(budget),
      threads_(threads) {
  const UInt128 size = shape_.range.span() + 1;
  if (kinds.bitmap && Bitmap::suits(size, sizes.keys * parts_, sizes.tested_rows)) {
    bitmap_ = std::make_shared<Bitmap>(size, budget);
  } else if (kinds.bloom) {
    bloom_ = std::make_shared<BloomFilter>(sizes.keys * parts_, budget);
  }
}

bool FilterBuilder::lists(size_t keys) const {
  return kinds_.list && !bitmap_ && (!bloom_ || keys <= kFewKeys);
}

// Threads that share a filter which fits their caches take its lines from each other at every key.
void FilterBuilder::add_to_bloom(Thread& thread, std::span<const int64_t> keys) const {
  constexpr size_t kMostBytesInCopies = size_t{8} << 20;
  if (bloom_->bytes() * threads_.size() > kMostBytesInCopies) {
    std::ranges::for_each(keys, [&](int64_t key) { bloom_->insert(key); });
    return;
  }
  const BloomFilter& own =
      thread.bloom ? *thread.bloom : thread.bloom.emplace(bloom_->capacity(), budget_);
  std::ranges::for_each(keys, [&](int64_t key) { own.insert_alone(key); });
}

void FilterBuilder::add(size_t worker, std::span<const int64_t> keys) {
  Thread& thread = threads_[worker];
  const size_t before = std::exchange(thread.keys, thread.keys + keys.size());
  if (bitmap_) {
    Bitmap::Writer writer(*bitmap_);
    for (const auto origin = static_cast<int64_t>(shape_.range.min); const int64_t key : keys) {
      writer.insert(key - origin);
    }
    return;
  }
  if (!keys.empty()) {
    const auto [least, greatest] = std::ranges::minmax(keys);
    thread.least = std::min(thread.least, least);
    thread.greatest = std::max(thread.greatest, greatest);
  }
  if (bloom_) {
    add_to_bloom(thread, keys);
  }
  if (lists(thread.keys)) {
    if (thread.listed.size() < thread.keys * sizeof(int64_t)) {
      Block larger(2 * thread.keys * sizeof(int64_t), budget_);
      std::copy_n(thread.listed.as<int64_t>(), before, larger.as<int64_t>());
      thread.listed = std::move(larger);
    }
    std::ranges::copy(keys, thread.listed.as<int64_t>() + before);
  }
}

std::shared_ptr<const KeyList> FilterBuilder::make_list(size_t keys) const {
  Block all(keys * sizeof(int64_t), budget_);
  for (auto* next = all.as<int64_t>(); const Thread& thread : threads_) {
    next = std::copy_n(thread.listed.as<int64_t>(), thread.keys, next);
  }
  return std::make_shared<KeyList>(std::move(all), keys);
}

JoinFilter FilterBuilder::finish() && {
  JoinFilter filter{shape_.scales, shape_.hashed};
  Range seen{INT64_MAX, INT64_MIN};
  for (const Thread& thread : threads_) {
    filter.keys += thread.keys;
    seen = seen.hull({thread.least, thread.greatest});
    if (thread.bloom) {
      bloom_->insert_all(*thread.bloom);
    }
    if (thread.bounds) {
      widen(filter.bounds, *thread.bounds);
    }
  }
  if (bitmap_) {
    return of_bitmap(shape_, kinds_, bitmap_, filter.keys);
  }
  if (kinds_.minmax && (!shape_.hashed || filter.keys == 0)) {
    filter.values.range = seen;
  }
  filter.values.bloom = bloom_;
  if (bloom_ && bloom_->capacity() > 2 * filter.keys * parts_ + kFewKeys) {
    filter.values.bloom = std::make_shared<BloomFilter>(filter.keys * parts_, budget_);
    filter.values.bloom->insert_all(*bloom_);
  }
  if (lists(filter.keys)) {
    filter.values.list = make_list(filter.keys);
  }
  return filter;
}

JoinFilter FilterBuilder::of_bitmap(const FilterKeyShape& shape, FilterKinds kinds,
                                    std::shared_ptr<const Bitmap> bitmap, size_t keys) {
  JoinFilter filter{shape.scales, shape.hashed, keys};
  ValueSet& values = filter.values;
  values.origin = shape.range.min;
  if (kinds.minmax) {
    const Range bits = bitmap->range();
    values.range = {values.origin + bits.min, values.origin + bits.max};
    // The range says all that a bitmap without gaps does.
    const auto add_bits = [](size_t count, uint64_t word) { return count + std::popcount(word); };
    if (bits.empty() || (keys > bits.span() &&
                         std::accumulate(bitmap->words(), bitmap->words() + bitmap->word_count(),
                                         size_t{0}, add_bits) > bits.span())) {
      return filter;
    }
  }
  values.bitmap = kinds.bitmap ? std::move(bitmap) : nullptr;
  return filter;
}

}  // namespace crosswind
