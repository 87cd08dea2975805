// Sorts a scan's predicates and join filters into those that it tests on encoded data, before it
// decodes any column, and the rest, which become an ordinary filter step.
#pragma once

#include <string>
#include <vector>

#include "exec/steps/chunk_reader.h"
#include "exec/steps/execution.h"
#include "exec/steps/sideways.h"

namespace crosswind {

// A LIKE pattern with no wildcard but `%`.
struct SimplePattern {
  // The text must be followed by padding.
  bool matches(std::string_view text, const SimdKernels& kernels) const;

  std::string prefix;
  std::vector<std::string> middles;
  std::string suffix;
};

// Each test also rejects NULL. `column` is a position in Scan::columns.
struct ScanPredicates {
  // A test that has watches, one for each thread, comes from a join filter.
  struct RangeTest {
    size_t column;
    Range range;
    std::span<BenefitWatch> watches;
  };

  struct SetTest {
    size_t column;
    ValueSet values;
    std::span<BenefitWatch> watches;
    bool keeps_its_place = false;  // After the others, which go by how much they drop.
    ExprPtr predicate;             // Null for a join filter.
  };

  // From a join filter on text or a float. It serves only to prune partitions.
  struct BoundsTest {
    size_t column;
    ChunkStatistics bounds;
  };

  struct LikeTest {
    size_t column;
    SimplePattern pattern;
    bool negated;
    ExprPtr predicate;
  };

  // Only narrows the rows down to those that hold one of the needles: the predicate stays in
  // `rest`.
  struct NeedleTest {
    size_t column;
    std::vector<std::string> needles;
  };

  // What the range tests leave of a column's values; nothing if it has none.
  std::optional<Range> range_of(size_t column) const;

  std::shared_ptr<const Bitmap> survivors;  // Row ids; null stands for all.
  // Each column with a set has one too. Those of the predicates come first, one for each column.
  std::vector<RangeTest> ranges;
  std::vector<SetTest> sets;
  std::vector<BoundsTest> bounds;
  std::vector<LikeTest> likes;
  std::vector<NeedleTest> needles;
  ExprList rest;
  std::vector<HashedTest> hashed;  // Like `rest`, they are tested on decoded values.
};

// `column_at` gives the stored column at a position; null for the row id.
ScanPredicates classify_predicates(const Execution& execution, const Node& scan,
                                   const std::function<const StoredColumn*(size_t)>& column_at);

}  // namespace crosswind
