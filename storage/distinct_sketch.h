// Counts distinct hashes: exactly up to 512, and beyond that with a standard error of 1.2%.
//
// A small sketch is the set of hashes itself. A large one is a HyperLogLog: a hash's first 13 bits
// pick a register, which keeps the latest position at which the other bits had their first 1. Among
// n hashes that is about log2(n). The estimate is that of Ertl, "New cardinality estimation
// algorithms for HyperLogLog sketches", which needs no table of corrections.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace crosswind {

class DistinctSketch {
 public:
  void add(std::span<const uint64_t> hashes);
  // Adds all that another sketch has seen, given its bytes(), aligned to 8.
  void merge(std::span<const std::byte> other);

  double estimate() const;
  std::span<const std::byte> bytes() const;

 private:
  bool is_exact() const { return registers_.empty(); }
  void switch_to_registers();

  std::vector<uint64_t> hashes_;  // Sorted.
  std::vector<uint8_t> registers_;
};

}  // namespace crosswind
