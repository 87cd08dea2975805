// Saved plans that are pinned to queries. To the catalog each is only text, and rests on no table:
// whoever uses one checks that it still holds.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace crosswind {

struct Pin {
  int64_t id = 0;      // Never used again.
  std::string key;     // The same for all ways to write the query.
  std::string tables;  // That its names stand for. With the key, it is unique.
  std::string query;
  std::string plan;
};

// By key.
using Pins = std::multimap<std::string, Pin>;

}  // namespace crosswind
