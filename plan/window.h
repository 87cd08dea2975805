// The window operator, with its functions and frames. See plan/operators.h for what all share.
#pragma once

#include <functional>
#include <string>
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

// The rows around the current one that a function skips although they are in its frame.
enum class FrameExclusion : uint8_t { NoOthers, CurrentRow, Group, Ties };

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
  // These read the frame.
  FirstValue,  // (value[, witness]): with a witness, it is its NULLs that are ignored.
  LastValue,   // Likewise.
  NthValue,    // (value, n)
  Accumulate,  // (value)
  StringAgg,   // (value, separator)
  BitAnd,      // (value)
  BitOr,       // (value)
  BitXor,      // (value)
  // These give one result for a partition that is ordered by the value, with NULLs last.
  PercentileDisc,  // (value, fraction)
  PercentileCont,  // (value, fraction), both DOUBLE.
  Mode,            // (value)
};

std::string_view name_of(WindowFunction function);
bool reads_frame(WindowFunction function);
// Whether it refuses some values of its arguments.
bool can_fail(WindowFunction function);

// Adds columns that each depend on the rows of one partition. Its output is in no order.
struct Window {
  struct Output {
    ColumnRef column;
    WindowFunction function = WindowFunction::RowNumber;
    ExprList arguments;
    WindowFrame frame;
    Accumulator accumulator = Accumulator::Count;  // Of Accumulate.
    FrameExclusion exclusion = FrameExclusion::NoOthers;
    bool ignore_nulls = false;  // From Lag to NthValue: only rows that have a value are counted.
    // All other rows of a partition get NULL. This is how ordered aggregates reach a grouping.
    bool first_row_only = false;
  };

  std::vector<ColumnRef> partition;
  std::vector<SortKey> order;
  std::vector<Output> outputs;
};

// The call and its frame, as in SQL.
std::string to_string(const Window::Output& output,
                      const std::function<std::string(ColumnId)>& name_of_column);

}  // namespace crosswind
