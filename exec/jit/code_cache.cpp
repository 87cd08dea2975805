#include "exec/jit/code_cache.h"

#include <algorithm>
#include <mutex>
#include <unordered_map>

namespace crosswind {
namespace {

constexpr size_t kMostPipelines = 1024;

struct Cache {
  struct Entry {
    PreparedPipeline code;
    uint64_t last_use = 0;
  };

  std::mutex mutex;
  std::unordered_map<std::string, Entry> entries;
  uint64_t uses = 0;
};

// Never destroyed, like the linker that holds its code.
Cache& cache() {
  static auto* const kCache = new Cache;
  return *kCache;
}

}  // namespace

const Setting kCodeCache = Setting::choice(
    "code_cache", {"on", "off"},
    "Whether compiled pipelines are kept for later statements of this process, up to 1,024. Sweeps "
    "and gates switch it off unless they name it.");

PreparedPipeline find_cached_code(const std::string& key) {
  auto& [mutex, entries, uses] = cache();
  const std::lock_guard lock(mutex);
  const auto found = entries.find(key);
  if (found == entries.end()) {
    return nullptr;
  }
  found->second.last_use = ++uses;
  return found->second.code;
}

void cache_code(std::string key, PreparedPipeline code) {
  auto& [mutex, entries, uses] = cache();
  const std::lock_guard lock(mutex);
  if (entries.size() == kMostPipelines) {
    entries.erase(
        std::ranges::min_element(entries, {}, [](const auto& one) { return one.second.last_use; }));
  }
  entries[std::move(key)] = {std::move(code), ++uses};
}

}  // namespace crosswind
