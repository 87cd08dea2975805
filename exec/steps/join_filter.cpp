#include "exec/steps/join_filter.h"

#include <cstring>

#include "core/wire.h"
#include "exec/steps/filter_builder.h"
#include "functions/order.h"

namespace crosswind {
namespace {

void for_each_bit(const Bitmap& bitmap, const auto& visit) {
  for (size_t word = 0; word < bitmap.word_count(); ++word) {
    for (uint64_t bits = bitmap.words()[word]; bits != 0; bits &= bits - 1) {
      visit(word * 64 + std::countr_zero(bits));
    }
  }
}

// The distance from each set bit to the next, seven bits a byte, with the high bit on all but a
// distance's last byte.
std::string gaps_of(const Bitmap& bitmap) {
  std::string gaps;
  size_t last = 0;
  for_each_bit(bitmap, [&](size_t bit) {
    size_t gap = bit - std::exchange(last, bit);
    for (; gap >= 0x80; gap >>= 7) {
      gaps += static_cast<char>(gap | 0x80);
    }
    gaps += static_cast<char>(gap);
  });
  return gaps;
}

void insert_gaps(std::string_view gaps, const Bitmap& bitmap) {
  size_t bit = 0;
  int shift = 0;
  for (const uint8_t byte : gaps) {
    bit += size_t{byte & 0x7fU} << shift;
    shift = byte >= 0x80 ? shift + 7 : 0;
    bitmap.words()[bit / 64] |= uint64_t{byte < 0x80} << (bit % 64);
  }
}

template <class T>
std::string_view bytes_of(std::span<T> items) {
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

// A filter as it travels. It borrows the bytes of its sets.
struct Shipped {
  std::vector<uint8_t> scales;
  bool hashed = false;
  uint64_t keys = 0;
  std::optional<ChunkStatistics> bounds;
  Range range;
  Int128 origin = 0;
  size_t bitmap_size = 0;
  std::optional<std::string_view> bitmap_words;
  std::optional<std::string_view> bitmap_gaps;
  std::optional<std::string_view> bloom;
  std::optional<std::string_view> list;
};

// For a set with a bitmap or a list.
void for_each_member(const ValueSet& set, const auto& visit) {
  if (set.list) {
    std::ranges::for_each(set.list->keys(), visit);
    return;
  }
  for_each_bit(*set.bitmap, [&](size_t bit) { visit(static_cast<int64_t>(set.origin + bit)); });
}

bool is_exact(const ValueSet& set) { return set.bitmap || set.list; }

ValueSet merge_exact(const JoinFilter& a, const JoinFilter& b, MemoryBudget* budget) {
  if (const auto& [first, second] = std::pair(a.values.bitmap, b.values.bitmap);
      first && second && first->size() == second->size() && a.values.origin == b.values.origin) {
    const auto both = std::make_shared<Bitmap>(first->size(), budget);
    std::transform(first->words(), first->words() + first->word_count(), second->words(),
                   both->words(), std::bit_or());
    return {.bitmap = both, .origin = a.values.origin};
  }
  std::vector<int64_t> keys;
  for (const JoinFilter* part : {&a, &b}) {
    for_each_member(part->values, [&](int64_t key) { keys.push_back(key); });
  }
  const auto [least, greatest] =
      keys.empty() ? std::ranges::minmax({int64_t{0}}) : std::ranges::minmax(keys);
  const FilterKinds kinds{.list = true,
                          .bitmap = a.values.bitmap || b.values.bitmap,
                          .bloom = a.values.bloom || b.values.bloom};
  FilterBuilder builder({.range = {least, greatest}}, kinds, {keys.size(), keys.size()}, 1, budget);
  builder.add(0, keys);
  return std::move(builder).finish().values;
}

// A Bloom filter cannot grow, so the smaller decides the size.
ValueSet merge_into_bloom(const ValueSet& a, const ValueSet& b, MemoryBudget* budget) {
  const auto capacity = [](const ValueSet& set) {
    return is_exact(set) ? SIZE_MAX : set.bloom->capacity();
  };
  const auto bloom = std::make_shared<BloomFilter>(std::min(capacity(a), capacity(b)), budget);
  for (const ValueSet* part : {&a, &b}) {
    if (is_exact(*part)) {
      for_each_member(*part, [&](int64_t key) { bloom->insert(key); });
    } else {
      bloom->insert_all(*part->bloom);
    }
  }
  return {.bloom = bloom};
}

}  // namespace

std::string JoinFilter::kinds_of_set() const {
  if (values.custom) {
    return custom_kind;
  }
  if (values.list) {
    return values.bloom ? "bloom+in_list" : "in_list";
  }
  return values.bitmap ? "bitmap" : values.bloom ? "bloom" : "";
}

std::string JoinFilter::kinds() const {
  if (!has_bounds()) {
    return kinds_of_set();
  }
  return values.has_set() ? "minmax+" + kinds_of_set() : "minmax";
}

size_t JoinFilter::bytes() const {
  return (values.bitmap ? values.bitmap->bytes() : 0) + (values.bloom ? values.bloom->bytes() : 0) +
         (values.list ? values.list->keys().size_bytes() : 0) +
         (values.custom ? values.custom->bytes() : 0);
}

std::string JoinFilter::serialize() const {
  Shipped shipped{scales, hashed, keys, bounds, values.range, values.origin};
  std::string gaps;
  if (const auto& bitmap = values.bitmap) {
    shipped.bitmap_size = bitmap->size();
    if (2 * keys < bitmap->bytes()) {
      shipped.bitmap_gaps = gaps = gaps_of(*bitmap);
    } else {
      shipped.bitmap_words = bytes_of(std::span(bitmap->words(), bitmap->word_count()));
    }
  }
  if (values.bloom) {
    shipped.bloom = bytes_of(values.bloom->words());
  }
  if (values.list) {
    shipped.list = bytes_of(values.list->keys());
  }
  return wire::to_bytes(shipped);
}

JoinFilter JoinFilter::deserialize(std::string_view bytes, MemoryBudget* budget) {
  const auto shipped = wire::from_bytes<Shipped>(bytes);
  ValueSet values{.range = shipped.range, .origin = shipped.origin};
  if (shipped.bitmap_words || shipped.bitmap_gaps) {
    values.bitmap = std::make_shared<Bitmap>(shipped.bitmap_size, budget);
    insert_gaps(shipped.bitmap_gaps.value_or(""), *values.bitmap);
    std::ranges::copy(shipped.bitmap_words.value_or(""),
                      reinterpret_cast<char*>(values.bitmap->words()));
  }
  if (const auto& words = shipped.bloom) {
    values.bloom = std::make_shared<BloomFilter>(2 * words->size() / sizeof(uint64_t), budget);
    std::memcpy(values.bloom->words().data(), words->data(), values.bloom->bytes());
  }
  if (const auto& keys = shipped.list) {
    Block block(keys->size(), budget);
    std::ranges::copy(*keys, block.as<char>());
    values.list = std::make_shared<KeyList>(std::move(block), keys->size() / sizeof(int64_t));
  }
  return {shipped.scales, shipped.hashed, shipped.keys, values, shipped.bounds};
}

JoinFilter merge(const JoinFilter& a, const JoinFilter& b, MemoryBudget* budget) {
  ensure(a.scales == b.scales, "join filters over different keys");
  if (a.keys == 0 || b.keys == 0) {
    return a.keys == 0 ? b : a;
  }
  JoinFilter merged{a.scales, a.hashed || b.hashed, a.keys + b.keys};
  if (a.hashed != b.hashed) {
    return merged;  // Only one of them had keys too wide to hold as they are.
  }
  if (a.values.has_set() && b.values.has_set()) {
    merged.values = is_exact(a.values) && is_exact(b.values)
                        ? merge_exact(a, b, budget)
                        : merge_into_bloom(a.values, b.values, budget);
  }
  merged.values.range = a.values.range.hull(b.values.range);
  if (a.bounds && b.bounds) {
    widen(merged.bounds = a.bounds, *b.bounds);
  }
  return merged;
}

void widen(std::optional<ChunkStatistics>& bounds, const ChunkStatistics& more) {
  if (!bounds) {
    bounds = more;
    return;
  }
  bounds->min_double = std::min(bounds->min_double, more.min_double, is_less<double>);
  bounds->max_double = std::max(bounds->max_double, more.max_double, is_less<double>);
  bounds->min_text = std::min(bounds->min_text, more.min_text);
  bounds->max_text = std::max(bounds->max_text, more.max_text);
}

}  // namespace crosswind
