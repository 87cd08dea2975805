#include "storage/zone_map.h"

#include <algorithm>

#include "core/hash.h"

namespace crosswind {

ZoneMap::ZoneMap(const Partitions& partitions, size_t column, Type type) : hulls_(1) {
  if (type == kVarchar) {
    for (const auto& partition : partitions) {
      const ChunkStatistics& statistics = partition->statistics(column);
      texts_.insert(texts_.end(), {statistics.min_text, statistics.max_text});
    }
    std::ranges::sort(texts_);
    texts_.erase(std::ranges::unique(texts_).begin(), texts_.end());
  }
  for (const auto& partition : partitions) {
    hulls_[0].push_back(
        {keys_in(*partition, column, type), partition->statistics(column).nulls > 0});
  }
  cores_ = hulls_;
  while (hulls_.back().size() > 1) {
    add_level();
  }
}

Range ZoneMap::keys_in(const Partition& partition, size_t column, Type type) const {
  const ChunkStatistics& statistics = partition.statistics(column);
  if (type.stored_as_integer()) {
    return statistics.range;
  }
  if (partition.source() != nullptr) {
    return kAnyInt128;  // A file's bounds of floats and text are not trusted.
  }
  if (statistics.nulls == partition.rows()) {
    return Zone().keys;
  }
  return type == kVarchar ? Range{key_of(statistics.min_text), key_of(statistics.max_text)}
                          : Range{key_of(statistics.min_double), key_of(statistics.max_double)};
}

void ZoneMap::add_level() {
  const auto in_pairs = [](const std::vector<Zone>& zones, const auto& combine) {
    std::vector<Zone> pairs;
    for (size_t i = 0; i < zones.size(); i += 2) {
      pairs.push_back(combine(zones[i], zones[std::min(i + 1, zones.size() - 1)]));
    }
    return pairs;
  };
  hulls_.push_back(in_pairs(hulls_.back(), [](const Zone& a, const Zone& b) {
    return Zone{a.keys.empty()   ? b.keys
                : b.keys.empty() ? a.keys
                                 : a.keys.hull(b.keys),
                a.has_null || b.has_null};
  }));
  cores_.push_back(in_pairs(cores_.back(), [](const Zone& a, const Zone& b) {
    return Zone{a.keys.intersect(b.keys), a.has_null && b.has_null};
  }));
}

Int128 ZoneMap::key_of(double value) {
  const auto bits = static_cast<int64_t>(canonical_bits(value));
  return bits < 0 ? bits ^ INT64_MAX : bits;
}

double ZoneMap::float_of(Int128 key) {
  const auto bits = static_cast<int64_t>(key);
  return std::bit_cast<double>(bits < 0 ? bits ^ INT64_MAX : bits);
}

Int128 ZoneMap::key_of(std::string_view text) const {
  const auto next = std::ranges::lower_bound(texts_, text);
  return 2 * (next - texts_.begin()) + (next != texts_.end() && *next == text ? 1 : 0);
}

ZoneMap::Depth ZoneMap::depth() const {
  std::vector<Int128> starts;
  std::vector<Int128> ends;
  for (const Zone& zone : hulls_[0]) {
    if (!zone.keys.empty()) {
      starts.push_back(zone.keys.min);
      ends.push_back(zone.keys.max);
    }
  }
  std::ranges::sort(starts);
  std::ranges::sort(ends);
  Depth depth;
  size_t total = 0;
  for (const std::vector<Int128>* bounds : {&starts, &ends}) {
    for (const Int128 key : *bounds) {
      const size_t open = (std::ranges::upper_bound(starts, key) - starts.begin()) -
                          (std::ranges::lower_bound(ends, key) - ends.begin());
      total += open;
      depth.most = std::max(depth.most, open);
    }
  }
  depth.mean = static_cast<double>(total) / std::max(2 * static_cast<double>(starts.size()), 1.0);
  return depth;
}

}  // namespace crosswind
