// Turns LLVM's error values into exceptions. The JIT's input is the engine's own, so any is a bug.
#pragma once

#include <llvm/Support/Error.h>

#include "core/error.h"

namespace crosswind {

inline void checked(llvm::Error error) {
  if (error) {
    throw InternalError("LLVM: " + llvm::toString(std::move(error)));
  }
}

template <class T>
T checked(llvm::Expected<T> expected) {
  checked(expected.takeError());
  return std::move(*expected);
}

}  // namespace crosswind
