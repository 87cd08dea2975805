// Generates the LLVM IR of one stage: loops, loads, branches, and a call of each primitive's body.
#pragma once

#include <string>

#include "exec/jit/stage.h"

namespace llvm {
class Module;
}

namespace crosswind {

// Defines a Stage::Function. The bodies that it calls are only declared.
void generate_stage(llvm::Module& module, const std::string& name, const Pipeline& pipeline,
                    const Stage& stage);

}  // namespace crosswind
