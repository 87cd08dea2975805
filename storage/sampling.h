// Seeded draws without replacement, the same on every machine.
#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/hash.h"

namespace crosswind {

// The first `count` of a shuffle of 0 to population - 1, so that a smaller draw is a prefix of a
// larger one. It is the Fisher-Yates shuffle, remembering only the places that it has changed.
inline std::vector<uint64_t> draw_distinct(uint64_t seed, uint64_t population, size_t count) {
  std::unordered_map<uint64_t, uint64_t> moved;
  const auto at = [&](uint64_t place) -> uint64_t& {
    return moved.try_emplace(place, place).first->second;
  };
  std::vector<uint64_t> drawn;
  for (uint64_t i = 0; i < count; ++i) {
    const UInt128 random = hash_combine(hash_combine(0, seed), i);
    const uint64_t pick = i + static_cast<uint64_t>(random * (population - i) >> 64);
    drawn.push_back(std::exchange(at(pick), at(i)));
  }
  return drawn;
}

}  // namespace crosswind
