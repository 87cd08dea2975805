// Finds the frame of a row: in constant time, or by binary search for a RANGE with an offset.
#pragma once

#include "exec/steps/window_rows.h"

namespace crosswind {

class Framer {
 public:
  // Makes a value a field of the rows.
  using Carry = std::function<Field(const Scalar&)>;

  // Has the stream compute the limits of a RANGE.
  Framer(const Window& window, const WindowFrame& frame, Stream& input, const Carry& carry);

  // It may be empty, and never leaves the partition.
  RowRange frame_of(const WindowRows& rows, const Place& place) const;

 private:
  struct Edge {
    FrameBound bound;
    size_t RowRange::* side;
    // Of one shape. The limit is NULL where it overflowed.
    Field key;
    Field limit;
  };

  size_t find(const Edge& edge, const WindowRows& rows, const Place& place) const;
  size_t search(const Edge& edge, const WindowRows& rows, const Place& place) const;

  WindowFrame::Unit unit_;
  SortKey order_;
  Edge start_;
  Edge end_;
};

}  // namespace crosswind
