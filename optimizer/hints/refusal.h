// The one way in which a hint is refused.
#pragma once

#include "core/error.h"
#include "plan/hints.h"

namespace crosswind::hints {

template <class... Arguments>
[[noreturn]] void refuse(const Hint& hint, fmt::format_string<Arguments...> reason,
                         Arguments&&... arguments) {
  throw Error(ErrorKind::Directive, "the hint {} cannot be obeyed: {}", hint.text,
              fmt::format(reason, std::forward<Arguments>(arguments)...));
}

}  // namespace crosswind::hints
