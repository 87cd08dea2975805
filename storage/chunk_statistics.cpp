#include "storage/chunk_statistics.h"

#include <algorithm>

#include "functions/order.h"

namespace crosswind {
namespace {

constexpr size_t kBoundBytes = ChunkStatistics::kBoundBytes;

// A short string that is not less than the text.
std::string upper_bound_of(std::string_view text) {
  const size_t last = text.find_last_not_of('\xff', kBoundBytes - 1);
  if (text.size() <= kBoundBytes || last == std::string_view::npos) {
    return std::string(text);
  }
  std::string bound(text.substr(0, last + 1));
  ++bound.back();
  return bound;
}

template <class T>
void set_bounds(ChunkStatistics& statistics, const T& min, const T& max) {
  if constexpr (std::is_same_v<T, StringView>) {
    statistics.min_text = min.view().substr(0, kBoundBytes);
    statistics.max_text = upper_bound_of(max.view());
  } else if constexpr (std::is_same_v<T, double>) {
    statistics.min_double = min;
    statistics.max_double = max;
  } else {
    statistics.range = {min, max};
  }
}

}  // namespace

template <class T>
ChunkStatistics statistics_of(std::span<const T> values, const bool* valid) {
  ChunkStatistics statistics;
  size_t first = 0;
  if (valid != nullptr) {
    statistics.nulls = std::count(valid, valid + values.size(), false);
    first = std::find(valid, valid + values.size(), true) - valid;
  }
  if (first == values.size()) {
    return statistics;
  }
  T min = values[first];
  T max = min;
  for (size_t row = first; row < values.size(); ++row) {
    if (valid == nullptr || valid[row]) {
      min = is_less(values[row], min) ? values[row] : min;
      max = is_less(max, values[row]) ? values[row] : max;
    }
  }
  set_bounds(statistics, min, max);
  statistics.sorted =
      statistics.nulls == 0 &&
      std::ranges::is_sorted(values, [](const T& a, const T& b) { return is_less(a, b); });
  return statistics;
}

template ChunkStatistics statistics_of(std::span<const bool>, const bool*);
template ChunkStatistics statistics_of(std::span<const int32_t>, const bool*);
template ChunkStatistics statistics_of(std::span<const int64_t>, const bool*);
template ChunkStatistics statistics_of(std::span<const Int128>, const bool*);
template ChunkStatistics statistics_of(std::span<const double>, const bool*);
template ChunkStatistics statistics_of(std::span<const StringView>, const bool*);

bool may_share_values(Type type, const ChunkStatistics& a, const ChunkStatistics& b) {
  if (type == kVarchar) {
    return a.min_text <= b.max_text && b.min_text <= a.max_text;
  }
  if (type.is_float()) {
    return !is_less(b.max_double, a.min_double) && !is_less(a.max_double, b.min_double);
  }
  return !a.range.intersect(b.range).empty();
}

}  // namespace crosswind
