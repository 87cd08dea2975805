// Makes a join filter from keys that arrive on several threads, of the kinds that suit them:
//
//   minmax    always, but for the hashes of several keys;
//   bitmap    if the keys' range is small beside their number or the rows to test;
//   bloom     otherwise;
//   in_list   beside it if the keys are few, since only an exact set can prune partitions, and
//             alone for any number of keys if Bloom filters are switched off.
//
// While a plug-in's kind is on, it only lists the keys: see exec/steps/filter_kinds.h.
#pragma once

#include "exec/steps/filter_kinds.h"
#include "exec/steps/pipeline.h"

namespace crosswind {

struct FilterKinds {
  static FilterKinds allowed(const Settings& settings, const JoinFilterSource& source);

  bool minmax = false;
  bool list = false;
  bool bitmap = false;
  bool bloom = false;
};

// What a filter holds of some keys.
struct FilterKeyShape {
  std::vector<uint8_t> scales;
  bool hashed = false;
  Range range = kBigInt.range();
};

class FilterBuilder {
 public:
  struct Sizes {
    size_t keys = 0;  // A Bloom filter gets room for so many. More only make it pass more.
    size_t tested_rows = 0;
    size_t parts = 1;  // Of about this size, that will be merged into one filter.
  };

  FilterBuilder(FilterKeyShape shape, FilterKinds kinds, Sizes sizes, size_t threads,
                MemoryBudget* budget);

  void add(size_t worker, std::span<const int64_t> keys);
  // The values themselves, where the key is the hash of one that is text or a float.
  template <class T>
  void add_bounds(size_t worker, std::span<const T> values) {
    if (kinds_.minmax && !values.empty()) {
      widen(threads_[worker].bounds, statistics_of(values, nullptr));
    }
  }
  JoinFilter finish() &&;

  // The filter of the keys in a bitmap that counts from the least of the shape's range.
  static JoinFilter of_bitmap(const FilterKeyShape& shape, FilterKinds kinds,
                              std::shared_ptr<const Bitmap> bitmap, size_t keys);

 private:
  struct alignas(kThreadAlignment) Thread {
    size_t keys = 0;
    int64_t least = INT64_MAX;
    int64_t greatest = INT64_MIN;
    std::optional<ChunkStatistics> bounds;
    Block listed;
    std::optional<BloomFilter> bloom;
  };

  void add_to_bloom(Thread& thread, std::span<const int64_t> keys) const;
  bool lists(size_t keys) const;
  std::shared_ptr<const KeyList> make_list(size_t keys) const;

  FilterKeyShape shape_;
  FilterKinds kinds_;
  size_t parts_;
  MemoryBudget* budget_;
  std::shared_ptr<Bitmap> bitmap_;
  std::shared_ptr<BloomFilter> bloom_;
  std::vector<Thread> threads_;
};

}  // namespace crosswind
