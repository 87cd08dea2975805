#include "storage/distinct_sketch.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

namespace crosswind {
namespace {

constexpr int kIndexBits = 13;
constexpr size_t kRegisters = size_t{1} << kIndexBits;
constexpr int kMaxRank = 64 - kIndexBits + 1;
constexpr size_t kMaxExact = 512;
static_assert(kMaxExact * sizeof(uint64_t) < kRegisters, "the size tells the two forms apart");

// Ertl's correction for the share of registers that are still empty.
double sigma(double share) {
  double sum = share;
  for (double weight = 1, before = -1; sum != before; weight *= 2) {
    share *= share;
    before = std::exchange(sum, sum + share * weight);
  }
  return sum;
}

}  // namespace

void DistinctSketch::add(std::span<const uint64_t> hashes) {
  for (; is_exact() && !hashes.empty(); hashes = hashes.subspan(1)) {
    const auto place = std::ranges::lower_bound(hashes_, hashes.front());
    if (place == hashes_.end() || *place != hashes.front()) {
      hashes_.insert(place, hashes.front());
    }
    if (hashes_.size() > kMaxExact) {
      switch_to_registers();
    }
  }
  uint8_t* registers = registers_.data();
  for (const uint64_t hash : hashes) {
    constexpr uint64_t kStop = uint64_t{1} << (kIndexBits - 1);
    const auto rank = static_cast<uint8_t>(std::countl_zero(hash << kIndexBits | kStop) + 1);
    uint8_t& highest = registers[hash >> (64 - kIndexBits)];
    highest = std::max(highest, rank);
  }
}

void DistinctSketch::merge(std::span<const std::byte> other) {
  if (other.size() != kRegisters) {
    const std::span hashes(reinterpret_cast<const uint64_t*>(other.data()), other.size() / 8);
    if (!std::ranges::equal(hashes, hashes_)) {
      add(hashes);
    }
    return;
  }
  switch_to_registers();
  uint8_t* registers = registers_.data();
  for (size_t i = 0; i < kRegisters; ++i) {
    registers[i] = std::max(registers[i], static_cast<uint8_t>(other[i]));
  }
}

double DistinctSketch::estimate() const {
  if (is_exact()) {
    return static_cast<double>(hashes_.size());
  }
  std::array<uint32_t, UINT8_MAX + 1> counts{};
  for (const uint8_t rank : registers_) {
    ++counts[rank];
  }
  constexpr double kCount = kRegisters;
  double sum = kCount * sigma(counts[0] / kCount);
  for (int rank = 1; rank <= kMaxRank; ++rank) {
    sum += std::ldexp(counts[rank], -rank);
  }
  return kCount * kCount / (2 * std::numbers::ln2 * sum);
}

std::span<const std::byte> DistinctSketch::bytes() const {
  return is_exact() ? std::as_bytes(std::span(hashes_)) : std::as_bytes(std::span(registers_));
}

void DistinctSketch::switch_to_registers() {
  registers_.resize(kRegisters);
  add(std::exchange(hashes_, {}));
}

}  // namespace crosswind
