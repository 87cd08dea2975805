// What follows OVER, and the WINDOW clause.
#include <utility>

#include "sql/parse/grammar.h"

namespace crosswind::sql {

using Bound = FrameBound::Kind;

ast::Window Grammar::over() {
  if (next_is("(")) {
    return window();
  }
  return {.position = position(), .base = name(), .only_name = true};
}

ast::NamedWindow Grammar::named_window() {
  ast::Name defined = name();
  expect("as");
  return {std::move(defined), window()};
}

ast::Window Grammar::window() {
  const Level level(*this);
  ast::Window window{position()};
  expect("(");
  if (next_is_name() && !next_is_any({"partition", "rows", "range", "groups"})) {
    window.base = name();
  }
  const char* start = peek().text.data();
  const auto text_since_start = [&] {
    const std::string_view text(std::exchange(start, peek().text.data()), peek().text.data());
    return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  };
  if (accept("partition")) {
    expect("by");
    window.partition_by = expression_list();
    window.partition_text = text_since_start();
  }
  if (accept("order")) {
    expect("by");
    window.order_by = comma_list([&] { return order_item(); });
    window.order_text = text_since_start();
  }
  if (next_is_any({"rows", "range", "groups"})) {
    window.frame = frame();
  }
  expect(")");
  return window;
}

ast::Frame Grammar::frame() {
  using enum WindowFrame::Unit;
  const Position where = position();
  ast::Frame frame{next_is("rows") ? Rows : next_is("range") ? Range : Groups};
  advance();
  const bool between = accept("between");
  frame.start = frame_bound();
  if (between) {
    expect("and");
    frame.end = frame_bound();
  }
  if (frame.start.kind > frame.end.kind || frame.start.kind == Bound::UnboundedFollowing ||
      frame.end.kind == Bound::UnboundedPreceding) {
    throw ErrorAt(where, ErrorKind::Syntax, "this frame ends before it starts");
  }
  if (accept("exclude")) {
    frame.exclusion = frame_exclusion();
  }
  return frame;
}

FrameExclusion Grammar::frame_exclusion() {
  if (accept("current", "row")) {
    return FrameExclusion::CurrentRow;
  }
  if (accept("group")) {
    return FrameExclusion::Group;
  }
  if (accept("ties")) {
    return FrameExclusion::Ties;
  }
  if (!accept("no", "others")) {
    fail_expected("CURRENT ROW, GROUP, TIES or NO OTHERS");
  }
  return FrameExclusion::NoOthers;
}

ast::Frame::Bound Grammar::frame_bound() {
  if (accept("current", "row")) {
    return {Bound::CurrentRow};
  }
  if (accept("unbounded", "preceding")) {
    return {Bound::UnboundedPreceding};
  }
  if (accept("unbounded", "following")) {
    return {Bound::UnboundedFollowing};
  }
  ast::Expression offset = expression(Precedence::And);
  if (!next_is_any({"preceding", "following"})) {
    fail_expected("PRECEDING or FOLLOWING", {"preceding", "following"});
  }
  const Bound kind = next_is("preceding") ? Bound::Preceding : Bound::Following;
  advance();
  return {kind, std::move(offset)};
}

}  // namespace crosswind::sql
