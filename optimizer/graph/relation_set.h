// A set of the relations of one join graph, by their positions in it.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "core/hash.h"

namespace crosswind {

class RelationSet {
 public:
  // The planner cuts a larger join into several graphs.
  static constexpr size_t kCapacity = 256;

  class Iterator;

  static RelationSet of(size_t relation) {
    RelationSet set;
    set.words_[relation / 64] = uint64_t{1} << (relation % 64);
    return set;
  }
  // The relations 0 to count - 1.
  static RelationSet first(size_t count) {
    RelationSet set;
    for (size_t i = 0; i * 64 < count; ++i) {
      set.words_[i] = count - i * 64 >= 64 ? ~uint64_t{0} : (uint64_t{1} << (count % 64)) - 1;
    }
    return set;
  }

  bool empty() const { return (words_[0] | words_[1] | words_[2] | words_[3]) == 0; }
  bool contains(size_t relation) const {
    return (words_[relation / 64] >> (relation % 64) & 1) != 0;
  }
  bool contains_all(const RelationSet& other) const { return (other - *this).empty(); }
  bool intersects(const RelationSet& other) const { return !(*this & other).empty(); }
  size_t size() const {
    size_t count = 0;
    for (const uint64_t word : words_) {
      count += word == 0 ? 0 : std::popcount(word);
    }
    return count;
  }
  // The set must not be empty.
  size_t lowest() const {
    size_t i = 0;
    while (words_[i] == 0) {
      ++i;
    }
    return i * 64 + std::countr_zero(words_[i]);
  }

  // The subset of `whole` that follows this one in numeric order, so that every subset comes after
  // all of its own. The empty set is before the first and after the last.
  RelationSet next_subset_of(const RelationSet& whole) const {
    RelationSet next = *this;
    for (size_t i = 0; i < kWords; ++i) {
      next.words_[i] = (words_[i] - whole.words_[i]) & whole.words_[i];
      if (next.words_[i] != 0) {
        break;
      }
    }
    return next;
  }

  friend RelationSet operator|(const RelationSet& a, const RelationSet& b) {
    return combine(a, b, [](uint64_t x, uint64_t y) { return x | y; });
  }
  friend RelationSet operator&(const RelationSet& a, const RelationSet& b) {
    return combine(a, b, [](uint64_t x, uint64_t y) { return x & y; });
  }
  friend RelationSet operator-(const RelationSet& a, const RelationSet& b) {
    return combine(a, b, [](uint64_t x, uint64_t y) { return x & ~y; });
  }
  RelationSet& operator|=(const RelationSet& other) { return *this = *this | other; }
  RelationSet& operator-=(const RelationSet& other) { return *this = *this - other; }
  bool operator==(const RelationSet& other) const {
    return combine(*this, other, [](uint64_t x, uint64_t y) { return x ^ y; }).empty();
  }

  // For Boost's hash tables.
  friend size_t hash_value(const RelationSet& set) {
    const auto& words = set.words_;
    return hash_combine(hash_combine(words[0], words[1]), words[2] * 3 + std::rotl(words[3], 32));
  }

  // In ascending order.
  Iterator begin() const;
  std::nullptr_t end() const { return nullptr; }

 private:
  static constexpr size_t kWords = kCapacity / 64;

  template <class Operation>
  static RelationSet combine(const RelationSet& a, const RelationSet& b, Operation operation) {
    RelationSet result;
    for (size_t i = 0; i < kWords; ++i) {
      result.words_[i] = operation(a.words_[i], b.words_[i]);
    }
    return result;
  }

  std::array<uint64_t, kWords> words_{};
};

class RelationSet::Iterator {
 public:
  explicit Iterator(const RelationSet& set) : set_(set), rest_(set.words_[0]) { skip_empty(); }

  size_t operator*() const { return word_ * 64 + std::countr_zero(rest_); }
  void operator++() {
    rest_ &= rest_ - 1;
    skip_empty();
  }
  bool operator==(std::nullptr_t) const { return rest_ == 0; }

 private:
  void skip_empty() {
    while (rest_ == 0 && ++word_ < kWords) {
      rest_ = set_.words_[word_];
    }
  }

  const RelationSet& set_;
  size_t word_ = 0;
  uint64_t rest_;
};

inline RelationSet::Iterator RelationSet::begin() const { return Iterator(*this); }

}  // namespace crosswind
