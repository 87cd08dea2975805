#include "exec/steps/join_filter.h"

#include <cstring>

#include "core/error.h"
#include "exec/steps/filter_builder.h"
#include "functions/order.h"

namespace crosswind {
namespace {

constexpr uint8_t kFormat = 1;

class ByteWriter {
 public:
  void put(const auto&... values) { (append(&values, sizeof values), ...); }
  template <class T>
  void put_all(std::span<T> items) {
    put(items.size());
    append(items.data(), items.size_bytes());
  }

  std::string bytes;

 private:
  void append(const void* data, size_t size) { bytes.append(static_cast<const char*>(data), size); }
};

class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  template <class T>
  T get() {
    T value;
    std::memcpy(&value, take(1, sizeof value).data(), sizeof value);
    return value;
  }
  bool get_flag() { return get<uint8_t>() != 0; }
  std::string_view get_all(size_t item_bytes) { return take(get<size_t>(), item_bytes); }
  static void check(bool holds) { ensure(holds, "a join filter is damaged"); }

 private:
  std::string_view take(size_t items, size_t item_bytes) {
    check(items <= rest_.size() / item_bytes);
    const std::string_view taken = rest_.substr(0, items * item_bytes);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view rest_;
};

void read_sets(ByteReader& in, ValueSet& values, MemoryBudget* budget) {
  if (in.get_flag()) {
    const auto size = in.get<size_t>();
    const std::string_view words = in.get_all(sizeof(uint64_t));
    ByteReader::check(words.size() / sizeof(uint64_t) == size / 64 + 1);
    values.bitmap = std::make_shared<Bitmap>(size, budget);
    std::memcpy(values.bitmap->words(), words.data(), words.size());
  }
  if (in.get_flag()) {
    const std::string_view words = in.get_all(sizeof(uint64_t));
    values.bloom = std::make_shared<BloomFilter>(2 * words.size() / sizeof(uint64_t), budget);
    ByteReader::check(values.bloom->bytes() == words.size());
    std::memcpy(values.bloom->words().data(), words.data(), words.size());
  }
  if (in.get_flag()) {
    const std::string_view keys = in.get_all(sizeof(int64_t));
    Block block(keys.size(), budget);
    std::ranges::copy(keys, block.as<char>());
    values.list = std::make_shared<KeyList>(std::move(block), keys.size() / sizeof(int64_t));
  }
}

// For a set with a bitmap or a list.
void for_each_member(const ValueSet& set, const auto& visit) {
  if (set.list) {
    std::ranges::for_each(set.list->keys(), visit);
    return;
  }
  for (size_t word = 0; word < set.bitmap->word_count(); ++word) {
    for (uint64_t bits = set.bitmap->words()[word]; bits != 0; bits &= bits - 1) {
      visit(static_cast<int64_t>(set.origin + word * 64 + std::countr_zero(bits)));
    }
  }
}

bool is_exact(const ValueSet& set) { return set.bitmap || set.list; }

ValueSet merge_exact(const JoinFilter& a, const JoinFilter& b, MemoryBudget* budget) {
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
         (values.list ? values.list->keys().size_bytes() : 0);
}

std::string JoinFilter::serialize() const {
  ByteWriter out;
  out.put(kFormat, hashed, keys, values.range, values.origin);
  out.put_all(std::span(scales));
  out.put(bounds.has_value());
  if (bounds) {
    out.put(bounds->min_double, bounds->max_double);
    out.put_all(std::span(bounds->min_text));
    out.put_all(std::span(bounds->max_text));
  }
  out.put(values.bitmap != nullptr);
  if (values.bitmap) {
    out.put(values.bitmap->size());
    out.put_all(std::span(values.bitmap->words(), values.bitmap->word_count()));
  }
  out.put(values.bloom != nullptr);
  if (values.bloom) {
    out.put_all(values.bloom->words());
  }
  out.put(values.list != nullptr);
  if (values.list) {
    out.put_all(values.list->keys());
  }
  return std::move(out.bytes);
}

JoinFilter JoinFilter::deserialize(std::string_view bytes, MemoryBudget* budget) {
  ByteReader in(bytes);
  ByteReader::check(in.get<uint8_t>() == kFormat);
  JoinFilter filter{.hashed = in.get_flag(),
                    .keys = in.get<uint64_t>(),
                    .values = {.range = in.get<Range>(), .origin = in.get<Int128>()}};
  std::ranges::copy(in.get_all(1), std::back_inserter(filter.scales));
  if (in.get_flag()) {
    filter.bounds = {.min_double = in.get<double>(),
                     .max_double = in.get<double>(),
                     .min_text = std::string(in.get_all(1)),
                     .max_text = std::string(in.get_all(1))};
  }
  read_sets(in, filter.values, budget);
  return filter;
}

JoinFilter merge(const JoinFilter& a, const JoinFilter& b, MemoryBudget* budget) {
  ensure(a.scales == b.scales && a.hashed == b.hashed, "join filters over different keys");
  if (a.keys == 0 || b.keys == 0) {
    return a.keys == 0 ? b : a;
  }
  JoinFilter merged{a.scales, a.hashed, a.keys + b.keys};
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
