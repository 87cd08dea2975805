// A kind of join filter: a few ranges, cut at the widest gaps between the keys. It is tiny, and
// unlike a Bloom filter it can prune partitions.
//
//   load 'libranges_filter.so';          -- It is on from here,
//   set disabled_filters = 'ranges';     -- and off again.
#include <algorithm>
#include <numeric>
#include <vector>

#include "engine/plugin.h"
#include "exec/steps/filter_kinds.h"

namespace {

using namespace crosswind;

class Ranges : public KeySet {
 public:
  explicit Ranges(std::span<const int64_t> keys) {
    constexpr size_t kMostCuts = 15;
    std::vector<size_t> ends(keys.size() - 1);  // A cut comes before the key at its position.
    std::iota(ends.begin(), ends.end(), 1);
    std::ranges::stable_sort(ends, std::greater(),
                             [&](size_t end) { return Int128{keys[end]} - keys[end - 1]; });
    ends.resize(std::min(ends.size(), kMostCuts));
    ends.push_back(keys.size());
    std::ranges::sort(ends);
    for (size_t first = 0; const size_t end : ends) {
      ranges_.push_back({keys[first], keys[end - 1]});
      first = end;
    }
  }

  void test(std::span<const int64_t> keys, bool* passes) const override {
    std::ranges::transform(keys, passes, [&](int64_t key) { return may_overlap({key, key}); });
  }

  bool may_overlap(Range keys) const override {
    const auto next = std::ranges::lower_bound(ranges_, keys.min, {}, &Range::max);
    return next != ranges_.end() && next->min <= keys.max;
  }

  size_t bytes() const override { return ranges_.size() * sizeof(Range); }

 private:
  std::vector<Range> ranges_;
};

// Hashes have no gaps to speak of, so they are left to the built-in kinds.
void make_ranges(const FilterKeys& keys, ValueSet& set) {
  if (!keys.hashed) {
    set.custom = std::make_shared<Ranges>(keys.sorted());
  }
}

}  // namespace

CROSSWIND_PLUGIN(registry) {
  registry.add(kDisabledFilters, "ranges", "up to 16 ranges that hold the keys", make_ranges);
}
