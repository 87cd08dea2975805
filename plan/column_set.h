// A set of column ids, as a bitset. Ids below 256 need no allocation.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include "expression/expression.h"

namespace crosswind {

class ColumnSet {
 public:
  ColumnSet() = default;
  ColumnSet(std::initializer_list<ColumnId> ids) {
    for (const ColumnId id : ids) {
      insert(id);
    }
  }
  explicit ColumnSet(const std::vector<ColumnRef>& columns) {
    for (const ColumnRef& column : columns) {
      insert(column.id);
    }
  }

  void insert(ColumnId id) { grown_word(id / 64) |= uint64_t{1} << (id % 64); }
  void erase(ColumnId id) { grown_word(id / 64) &= ~(uint64_t{1} << (id % 64)); }

  bool contains(ColumnId id) const { return (word(id / 64) >> (id % 64) & 1) != 0; }
  bool contains_all(const ColumnSet& other) const {
    return !other.any_word(*this, [](uint64_t theirs, uint64_t ours) { return theirs & ~ours; });
  }
  bool intersects(const ColumnSet& other) const {
    return any_word(other, [](uint64_t ours, uint64_t theirs) { return ours & theirs; });
  }
  bool empty() const { return !intersects(*this); }
  size_t size() const {
    size_t count = 0;
    for (size_t i = 0; i < words(); ++i) {
      count += std::popcount(word(i));
    }
    return count;
  }
  // In ascending order.
  std::vector<ColumnId> ids() const {
    std::vector<ColumnId> ids;
    for (size_t i = 0; i < words(); ++i) {
      for (uint64_t rest = word(i); rest != 0; rest &= rest - 1) {
        ids.push_back(static_cast<ColumnId>(i * 64 + std::countr_zero(rest)));
      }
    }
    return ids;
  }

  ColumnSet& operator|=(const ColumnSet& other) {
    grown_word(other.words() - 1);
    return combine(other, [](uint64_t ours, uint64_t theirs) { return ours | theirs; });
  }
  ColumnSet& operator&=(const ColumnSet& other) {
    return combine(other, [](uint64_t ours, uint64_t theirs) { return ours & theirs; });
  }
  ColumnSet& operator-=(const ColumnSet& other) {
    return combine(other, [](uint64_t ours, uint64_t theirs) { return ours & ~theirs; });
  }
  friend ColumnSet operator|(ColumnSet a, const ColumnSet& b) { return std::move(a |= b); }
  friend ColumnSet operator&(ColumnSet a, const ColumnSet& b) { return std::move(a &= b); }
  friend ColumnSet operator-(ColumnSet a, const ColumnSet& b) { return std::move(a -= b); }
  bool operator==(const ColumnSet& other) const {
    return contains_all(other) && other.contains_all(*this);
  }

 private:
  static constexpr size_t kInlineWords = 4;

  size_t words() const { return kInlineWords + high_.size(); }
  uint64_t word(size_t i) const {
    return i < kInlineWords ? low_[i] : (i < words() ? high_[i - kInlineWords] : 0);
  }
  uint64_t& grown_word(size_t i) {
    if (i >= words()) {
      high_.resize(i + 1 - kInlineWords);
    }
    return i < kInlineWords ? low_[i] : high_[i - kInlineWords];
  }
  template <class Operation>
  bool any_word(const ColumnSet& other, Operation operation) const {
    uint64_t found = 0;
    for (size_t i = 0; i < kInlineWords; ++i) {
      found |= operation(low_[i], other.low_[i]);
    }
    for (size_t i = 0; i < high_.size() && found == 0; ++i) {
      found = operation(high_[i], other.word(kInlineWords + i));
    }
    return found != 0;
  }
  template <class Operation>
  ColumnSet& combine(const ColumnSet& other, Operation operation) {
    for (size_t i = 0; i < kInlineWords; ++i) {
      low_[i] = operation(low_[i], other.low_[i]);
    }
    for (size_t i = 0; i < high_.size(); ++i) {
      high_[i] = operation(high_[i], other.word(kInlineWords + i));
    }
    return *this;
  }

  std::array<uint64_t, kInlineWords> low_{};
  std::vector<uint64_t> high_;
};

inline void add_columns(const Expr& expr, ColumnSet& columns) {
  if (expr.kind == ExprKind::Column) {
    columns.insert(expr.column);
  }
  for (const ExprPtr& child : expr.children) {
    add_columns(*child, columns);
  }
}

inline ColumnSet columns_of(const ExprPtr& expr) {
  ColumnSet columns;
  add_columns(*expr, columns);
  return columns;
}

inline ColumnSet columns_of(const ExprList& exprs) {
  ColumnSet columns;
  for (const ExprPtr& expr : exprs) {
    add_columns(*expr, columns);
  }
  return columns;
}

}  // namespace crosswind
