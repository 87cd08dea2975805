// Access to the fields of materialized rows, which are packed with no regard for alignment.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace crosswind {

template <class T>
T read_at(const std::byte* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <class T>
void write_at(std::byte* address, T value) {
  std::memcpy(address, &value, sizeof value);
}

// For rows, whose size is a multiple of 4 and too small to repay a call of memcpy.
inline void copy_row(std::byte* to, const std::byte* from, size_t bytes) {
  size_t done = 0;
#pragma clang loop vectorize(disable) unroll(disable)
  for (; done + 8 <= bytes; done += 8) {
    write_at(to + done, read_at<uint64_t>(from + done));
  }
  if (done < bytes) {
    write_at(to + done, read_at<uint32_t>(from + done));
  }
}

}  // namespace crosswind
