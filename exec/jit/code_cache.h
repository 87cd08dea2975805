// Compiled pipelines by their code, for all statements of the process. Thread-safe.
#pragma once

#include <string>

#include "core/settings.h"
#include "exec/steps/executor.h"

namespace crosswind {

extern const Setting kCodeCache;

// Null if it has none. Otherwise that one is the last to be evicted.
PreparedPipeline find_cached_code(const std::string& key);
void cache_code(std::string key, PreparedPipeline code);

}  // namespace crosswind
