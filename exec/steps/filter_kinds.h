// The kinds of join filter, to which a plug-in may add one:
//
//   registry.add(kDisabledFilters, "mine", "...", [](const FilterKeys& keys, ValueSet& set) {
//     set.custom = std::make_shared<MySet>(keys.sorted());
//   });
//
// Each kind in turn sees all the keys and what those before it have made of them, and may add to
// that. Plug-ins come first, and a built-in kind makes no set where there is one already.
//
// With no plug-in on, FilterBuilder makes the same sets as the keys arrive, without listing them.
#pragma once

#include <functional>

#include "core/strategy.h"
#include "exec/steps/join_filter.h"

namespace crosswind {

struct FilterKeys {
  // Ascending, with no repeats, and never empty.
  std::span<const int64_t> sorted() const { return list->keys(); }

  std::shared_ptr<const KeyList> list;
  // They are hashes: of text, floats, wide decimals or several columns. Their order means nothing.
  bool hashed = false;
  MemoryBudget* budget = nullptr;  // For a Block that is to count against `memory_limit`.
};

using FilterKind = std::function<void(const FilterKeys& keys, ValueSet& set)>;

extern const StrategySetting<FilterKind> kDisabledFilters;

// Beyond this a list is slow to sort, and its keys are in most partitions anyway.
inline constexpr size_t kFewKeys = 4096;

bool has_plugin_filter_kinds(const Settings& settings);

// Makes anew, of the kinds that are on, the values of a filter that has a list of its keys. Throws
// Error(Plugin) if a plug-in's set would drop one of them.
void apply_filter_kinds(JoinFilter& filter, const Settings& settings, MemoryBudget* budget);

}  // namespace crosswind
