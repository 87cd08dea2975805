#include "catalog/delete_vector.h"

#include <bit>
#include <cstring>

namespace crosswind {

DeleteVector::DeleteVector(uint32_t rows, std::span<const std::byte> bytes) : DeleteVector(rows) {
  if (bytes.size() == this->bytes().size()) {
    std::memcpy(words_.data(), bytes.data(), bytes.size());
    recount();
  }
}

bool DeleteVector::insert(size_t row) {
  if (contains(row)) {
    return false;
  }
  words_[row / 64] |= uint64_t{1} << (row % 64);
  ++count_;
  return true;
}

void DeleteVector::insert_all(const DeleteVector& other) {
  for (size_t i = 0; i < words_.size(); ++i) {
    words_[i] |= other.words_[i];
  }
  recount();
}

DeleteVector DeleteVector::complement() const {
  DeleteVector others = *this;
  for (uint64_t& word : others.words_) {
    word = ~word;
  }
  others.recount();
  return others;
}

// Also clears the bits past the end.
void DeleteVector::recount() {
  words_[rows_ / 64] &= (uint64_t{1} << (rows_ % 64)) - 1;
  words_.back() = 0;
  count_ = 0;
  for (const uint64_t word : words_) {
    count_ += std::popcount(word);
  }
}

}  // namespace crosswind
