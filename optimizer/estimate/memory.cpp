#include "optimizer/estimate/memory.h"

#include <algorithm>

namespace crosswind {
namespace {

// Past this, a connection that runs ever new queries starts afresh.
constexpr size_t kMostEntries = 200'000;

}  // namespace

std::shared_ptr<void> EstimationMemory::find(const std::string& key,
                                             std::span<const TablePtr> tables) const {
  const auto entry = entries_.find(key);
  const bool is_current =
      entry != entries_.end() && std::ranges::equal(entry->second.tables, tables, {},
                                                    [](const auto& table) { return table.lock(); });
  return is_current ? entry->second.derived : nullptr;
}

void EstimationMemory::keep(const std::string& key, std::span<const TablePtr> tables,
                            std::shared_ptr<void> derived) {
  if (entries_.size() >= next_sweep_) {
    std::erase_if(entries_, [](const auto& entry) {
      return std::ranges::any_of(entry.second.tables, &std::weak_ptr<const Table>::expired);
    });
    if (entries_.size() >= kMostEntries) {
      entries_.clear();
    }
    next_sweep_ = std::min(2 * entries_.size(), kMostEntries);
  }
  entries_[key] = {{tables.begin(), tables.end()}, std::move(derived)};
}

}  // namespace crosswind
