#include "storage/search_filter.h"

#include "core/hash.h"

namespace crosswind {
namespace {

constexpr size_t kRowsPerWord = 4;

uint64_t& word_of(const Block& filter, uint64_t hash) {
  return filter.as<uint64_t>()[(hash >> 32) * (filter.size() / sizeof(uint64_t)) >> 32];
}

uint64_t bits_of(uint64_t hash) {
  uint64_t bits = 0;
  for (const int shift : {8, 14, 20, 26}) {
    bits |= uint64_t{1} << (hash >> shift & 63);
  }
  return bits;
}

}  // namespace

Block make_search_filter(const Column& column, MemoryBudget* budget) {
  Block filter = Block::zeroed((column.size() / kRowsPerWord + 1) * sizeof(uint64_t), budget);
  with_physical(column.type().physical(), [&]<class T>(T) {
    for (size_t row = 0; row < column.size(); ++row) {
      if (!column.is_null(row)) {
        const uint64_t hash = hash_value(column.values<T>()[row]);
        word_of(filter, hash) |= bits_of(hash);
      }
    }
  });
  return filter;
}

uint64_t search_hash(const Value& value) {
  return value.type() == kVarchar  ? hash_value(StringView(value.as_text()))
         : value.type().is_float() ? hash_value(value.as_double())
                                   : hash_value(value.as_integer());
}

bool may_hold(const Block& filter, uint64_t hash) {
  return (bits_of(hash) & ~word_of(filter, hash)) == 0;
}

}  // namespace crosswind
