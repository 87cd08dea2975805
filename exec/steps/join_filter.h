// A join filter at run time: what is known of the values that some keys take.
//
// It holds one Int64 for each row. That is the value itself if there is one key and it is an
// integer, and otherwise the hash of the keys' values. Workers each make a part of a filter,
// so it can be written out and merged.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "exec/steps/key_sets.h"
#include "storage/chunk_statistics.h"

namespace crosswind {

struct JoinFilter {
  bool has_bounds() const { return bounds || values.range != kBigInt.range(); }
  // Such as "minmax+bitmap". Those of the set leave out "minmax".
  std::string kinds() const;
  std::string kinds_of_set() const;
  size_t bytes() const;

  // A filter with a plug-in's set is neither written out nor merged: workers have no plug-ins.
  std::string serialize() const;
  // From what serialize() gave. Throws if that is cut short.
  static JoinFilter deserialize(std::string_view bytes, MemoryBudget* budget);

  std::vector<uint8_t> scales;  // Of each key.
  bool hashed = false;
  uint64_t keys = 0;  // Counting repeats.
  ValueSet values{kBigInt.range()};
  std::optional<ChunkStatistics> bounds;  // Of a sole key that is text or a float.
  std::string custom_kind;                // The plug-in that made `values.custom`.
};

// A filter that passes all that either does. Both are over the same keys.
JoinFilter merge(const JoinFilter& a, const JoinFilter& b, MemoryBudget* budget);

// Makes the bounds of text or of floats hold those of more values.
void widen(std::optional<ChunkStatistics>& bounds, const ChunkStatistics& more);

}  // namespace crosswind
