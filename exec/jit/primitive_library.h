// The bitcode of every primitive's body, which the build embeds in this library.
#pragma once

#include "functions/primitive.h"

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace crosswind {

// Declares `void body(void* const* operands)`, which handles one row.
llvm::Function* declare_body(llvm::Module& module, const Primitive& primitive);

// Imports the bodies that the module declares, and what those need, and inlines them.
void inline_bodies(llvm::Module& module);

}  // namespace crosswind
