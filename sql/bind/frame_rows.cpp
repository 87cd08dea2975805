#include "sql/bind/frame_rows.h"

namespace crosswind::sql {

using Bound = FrameBound::Kind;

ExprPtr FrameRows::add(Window::Output output) {
  if (reads_frame(output.function)) {
    output.frame = frame_;
    output.exclusion = exclusion_;
  }
  return windowing_.add(keys_, std::move(output));
}

ExprPtr FrameRows::accumulate(Accumulator accumulator, ExprPtr argument) {
  const Type type = accumulated_type(accumulator, argument->type);
  return add({{.type = type}, WindowFunction::Accumulate, {std::move(argument)}, {}, accumulator});
}

// Where the frame does not depend on the window's order, another can take its place.
ExprPtr FrameRows::in_order(WindowKeys::Ordering order, Window::Output output) {
  if (order.empty()) {
    return add(std::move(output));
  }
  if (!is_whole_partition()) {
    throw Error(ErrorKind::Unsupported,
                "an aggregate that orders its rows needs a frame that is the whole partition");
  }
  output.frame.end.kind = Bound::UnboundedFollowing;
  return windowing_.add({keys_.partition, std::move(order)}, std::move(output));
}

// A frame that starts with the partition has a value just if it has the first row with that value.
// Two sorts need not agree on which of two peers is first, so the frame must not part them.
ExprPtr FrameRows::is_first_with(ExprList values) {
  values.insert(values.begin(), keys_.partition.begin(), keys_.partition.end());
  if (is_whole_partition()) {
    return windowing_.is_first({std::move(values)});
  }
  if (frame_.start.kind != Bound::UnboundedPreceding || frame_.unit == WindowFrame::Unit::Rows ||
      exclusion_ != FrameExclusion::NoOthers) {
    throw Error(ErrorKind::Unsupported,
                "DISTINCT needs a frame that is the whole partition, or a RANGE or GROUPS that "
                "starts at UNBOUNDED PRECEDING and excludes nothing");
  }
  return windowing_.is_first({std::move(values), keys_.order});
}

ExprPtr FrameRows::common_value(const ExprPtr& value) {
  if (reads_columns(value)) {
    throw Error(ErrorKind::Unsupported, "with OVER, the fraction of a percentile must be constant");
  }
  return value;
}

bool FrameRows::is_whole_partition() const {
  const bool all_are_peers = keys_.order.empty() && frame_.unit != WindowFrame::Unit::Rows;
  const auto reaches = [&](const FrameBound& bound, Bound end) {
    return bound.kind == end || (all_are_peers && bound.kind == Bound::CurrentRow);
  };
  return exclusion_ == FrameExclusion::NoOthers &&
         reaches(frame_.start, Bound::UnboundedPreceding) &&
         reaches(frame_.end, Bound::UnboundedFollowing);
}

}  // namespace crosswind::sql
