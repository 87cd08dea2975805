// Plain owned columns: the form in which rows enter and leave the engine, and of samples.
//
// Values are flat, in the physical type of their SQL type. The value under a NULL is zero or empty.
#pragma once

#include <span>
#include <vector>

#include "core/string_arena.h"
#include "core/value.h"

namespace crosswind {

// Calls `visit(T{})` with the C++ type of a physical type.
template <class Visitor>
decltype(auto) with_physical(Physical physical, Visitor&& visit) {
  switch (physical) {
    case Physical::Bool:
      return visit(bool{});
    case Physical::Int32:
      return visit(int32_t{});
    case Physical::Int64:
      return visit(int64_t{});
    case Physical::Int128:
      return visit(Int128{});
    case Physical::Double:
      return visit(double{});
    case Physical::String:
      break;
  }
  return visit(StringView{});
}

// The value at `address`, and the reverse. A stored string borrows the value's text.
Value load_value(Type type, Physical physical, const void* address);
void store_value(const Value& value, Physical physical, void* address);

class Column {
 public:
  explicit Column(Type type, MemoryBudget* budget = nullptr)
      : type_(type), budget_(budget), strings_(budget) {}

  Type type() const { return type_; }
  size_t size() const { return size_; }
  const void* data() const { return values_.data(); }
  template <class T>
  std::span<const T> values() const {
    return {values_.as<T>(), size_};
  }
  // One flag per row, true where there is a value; null if the column has no NULL.
  const bool* validity() const { return validity_.as<bool>(); }
  bool is_null(size_t row) const { return validity() != nullptr && !validity()[row]; }
  Value at(size_t row) const;

  void reserve(size_t rows);
  // Copies `count` values, text included. `valid` may be null.
  void append(const void* values, const bool* valid, size_t count);
  void append(const Column& other, size_t first, size_t count);
  void append(const Value& value);

 private:
  void mark_validity(const bool* valid, size_t count);

  Type type_;
  MemoryBudget* budget_;
  size_t size_ = 0;
  size_t capacity_ = 0;
  Block values_;
  Block validity_;
  StringArena strings_;
};

// Some rows of a table or a result. The count stands apart because there may be no columns.
struct Chunk {
  std::vector<Column> columns;
  size_t rows = 0;
};

}  // namespace crosswind
