// Optimizes a pipeline's stages and loads their machine code, with LLVM ORC. Thread-safe.
#pragma once

#include <memory>
#include <span>

#include "exec/jit/stage.h"

namespace crosswind {

// How hard LLVM works.
enum class JitLevel : uint8_t {
  None,   // It only inlines, and selects instructions the fast way.
  Quick,  // A handful of passes, and -O1's code generator.
  Full,   // -O2.
};

// Sets each stage's function, unless it is a BatchStep. The code lasts while the result is held.
std::shared_ptr<void> compile_stages(const Pipeline& pipeline, std::span<Stage> stages, Simd simd,
                                     JitLevel level);

}  // namespace crosswind
