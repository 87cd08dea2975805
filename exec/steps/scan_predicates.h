// Sorts a scan's predicates and join filters into those that it tests on encoded data, before it
// decodes any column, and the rest, which become an ordinary filter step.
#pragma once

#include <string>
#include <vector>

#include "exec/steps/chunk_reader.h"
#include "exec/steps/execution.h"
#include "exec/steps/key_sets.h"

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
  struct RangeTest {
    size_t column;
    Range range;
  };

  struct SetTest {
    size_t column;
    ValueSet values;
    bool optional;  // From a join filter, which may be skipped when it drops little.
    bool steady;    // Unless it is this: see JoinFilterTarget.
  };

  struct LikeTest {
    size_t column;
    SimplePattern pattern;
    bool negated;
  };

  // Only narrows the rows down to those that hold one of the needles: the predicate stays in
  // `rest`.
  struct NeedleTest {
    size_t column;
    std::vector<std::string> needles;
  };

  std::vector<RangeTest> ranges;  // One for each column that has any test of its value.
  std::vector<SetTest> sets;
  std::vector<LikeTest> likes;
  std::vector<NeedleTest> needles;
  ExprList rest;
};

// `column_at` gives the stored column at a position; null for the row id.
ScanPredicates classify_predicates(const Execution& execution, const Scan& scan,
                                   const std::function<const StoredColumn*(size_t)>& column_at);

}  // namespace crosswind
