// Places in SQL text, and errors that point at them.
//
// The parser and the binder throw ErrorAt, which knows only an offset. Their entry points turn it
// into an Error that shows the line, the column and a caret.
#pragma once

#include <cstddef>
#include <string_view>

#include "core/deep_stack.h"
#include "core/error.h"

namespace crosswind::sql {

// Bytes from the start of the script.
using Position = size_t;

// Every stage recurses over syntax trees or plans, so these bound the stack of them all: see
// core/deep_stack.h. They leave room for 1,000 nested subqueries with all their clauses.
extern const size_t kMaxNesting;
extern const size_t kMaxPlanHeight;

class ErrorAt : public Error {
 public:
  template <class... Arguments>
  ErrorAt(Position position, ErrorKind kind, fmt::format_string<Arguments...> format,
          Arguments&&... arguments)
      : Error(kind, format, std::forward<Arguments>(arguments)...), position_(position) {}

  Error shown_in(std::string_view source) const;

 private:
  Position position_;
};

template <class... Arguments>
[[noreturn]] void fail_binding(Position position, fmt::format_string<Arguments...> format,
                               Arguments&&... arguments) {
  throw ErrorAt(position, ErrorKind::Binding, format, std::forward<Arguments>(arguments)...);
}

// `feature` is a plural: "window functions".
[[noreturn]] void fail_unsupported(Position position, std::string_view feature);
void check_nesting(size_t levels, Position position);

// Gives a position to any error of `work` that has none.
template <class Work>
auto at(Position position, Work&& work) {
  try {
    return work();
  } catch (const ErrorAt&) {
    throw;
  } catch (const Error& error) {
    throw ErrorAt(position, error.kind(), "{}", error.what());
  }
}

template <class Work>
auto showing_errors_in(std::string_view source, Work&& work) {
  try {
    return on_deep_stack(work);
  } catch (const ErrorAt& error) {
    throw error.shown_in(source);
  }
}

}  // namespace crosswind::sql
