// Optimizes a pipeline's stages and loads their machine code, with LLVM ORC. Thread-safe.
#pragma once

#include <memory>
#include <span>

#include "exec/jit/stage.h"

namespace crosswind {

// Sets each stage's function, unless it is a BatchStep. The code lasts while the result is held.
std::shared_ptr<void> compile_stages(const Pipeline& pipeline, std::span<Stage> stages, Simd simd);

}  // namespace crosswind
