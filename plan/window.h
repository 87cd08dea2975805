// The window operator, with its functions and frames. See plan/operators.h for what all share.
#pragma once

#include <vector>

#include "expression/aggregate.h"
#include "expression/expression.h"

namespace crosswind {

struct SortKey {
  ColumnRef column;
  bool descending = false;
  bool nulls_first = false;
};

// One end of a window's frame.
struct FrameBound {
  enum class Kind : uint8_t {
    UnboundedPreceding,
    Preceding,
    CurrentRow,
    Following,
    UnboundedFollowing,
  };

  Kind kind = Kind::CurrentRow;
  uint64_t offset = 0;  // In ROWS or GROUPS.
  // In a RANGE with an offset: the order key, and that key moved by the offset, both of one type.
  // A limit that overflows raises nothing, and lies beyond all values.
  ExprPtr key;
  ExprPtr limit;
};

struct WindowFrame {
  enum class Unit : uint8_t { Rows, Range, Groups };

  Unit unit = Unit::Range;
  FrameBound start{FrameBound::Kind::UnboundedPreceding};
  FrameBound end;
};

// Counts and offsets among the arguments are BIGINTs.
enum class WindowFunction : uint8_t {
  RowNumber,
  Rank,
  DenseRank,
  PercentRank,
  CumeDist,
  Ntile,  // (buckets)
  Lag,    // (value, offset[, default])
  Lead,   // Likewise.
  // Only these read the frame.
  FirstValue,  // (value)
  LastValue,   // (value)
  NthValue,    // (value, n)
  Accumulate,  // (value)
};

// Adds columns that each depend on the rows of one partition. Its output is in no order.
struct Window {
  struct Output {
    ColumnRef column;
    WindowFunction function = WindowFunction::RowNumber;
    ExprList arguments;
    WindowFrame frame;
    Accumulator accumulator = Accumulator::Count;  // Of Accumulate.
  };

  std::vector<ColumnRef> partition;
  std::vector<SortKey> order;
  std::vector<Output> outputs;
};

}  // namespace crosswind
