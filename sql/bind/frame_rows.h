// The rows of one call's window, as its function or its aggregate sees them.
#pragma once

#include "sql/bind/aggregate_call.h"

namespace crosswind::sql {

class FrameRows final : public AggregateRows {
 public:
  FrameRows(Windowing& windowing, WindowKeys keys, WindowFrame frame, FrameExclusion exclusion)
      : windowing_(windowing),
        keys_(std::move(keys)),
        frame_(std::move(frame)),
        exclusion_(exclusion) {}

  // Gives the output this frame, if it reads one.
  ExprPtr add(Window::Output output);

  ExprPtr accumulate(Accumulator accumulator, ExprPtr argument) override;
  ExprPtr in_order(WindowKeys::Ordering order, Window::Output output) override;
  ExprPtr is_first_with(ExprList values) override;
  ExprPtr common_value(const ExprPtr& value) override;

 private:
  bool is_whole_partition() const;

  Windowing& windowing_;
  WindowKeys keys_;
  WindowFrame frame_;
  FrameExclusion exclusion_;
};

}  // namespace crosswind::sql
