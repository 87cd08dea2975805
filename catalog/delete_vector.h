// The deleted rows of one partition, a bit each. Once it belongs to a Table it never changes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace crosswind {

class DeleteVector {
 public:
  // Of a partition with that many rows, none of them deleted.
  explicit DeleteVector(uint32_t rows) : rows_(rows), words_(rows / 64 + 2) {}
  // From what bytes() gave. Bytes of another length leave it empty.
  DeleteVector(uint32_t rows, std::span<const std::byte> bytes);

  uint32_t count() const { return count_; }
  bool contains(size_t row) const { return (words_[row / 64] >> (row % 64) & 1) != 0; }
  // The bits of 64 rows from this one on. Those past the partition's end are zero.
  uint64_t bits_from(size_t row) const {
    return words_[row / 64] >> (row % 64) | words_[row / 64 + 1] << 1 << (63 - row % 64);
  }
  std::span<const std::byte> bytes() const { return std::as_bytes(std::span(words_)); }

  // False if the row was in it already.
  bool insert(size_t row);
  void insert_all(const DeleteVector& other);
  // All the other rows.
  DeleteVector complement() const;

 private:
  void recount();

  uint32_t rows_;
  uint32_t count_ = 0;
  std::vector<uint64_t> words_;  // With one to spare, for bits_from().
};

}  // namespace crosswind
