#include "exec/jit/primitive_library.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "core/error.h"
#include "exec/jit/checked.h"

// From primitive_bitcode.s.
extern "C" [[gnu::visibility("hidden")]] const char crosswind_bitcode_begin[];
extern "C" [[gnu::visibility("hidden")]] const char crosswind_bitcode_end[];

namespace crosswind {
namespace {

// As Kernel<Body>::one_row is mangled.
constexpr llvm::StringLiteral kBodyMember = "7one_rowE";

// Reads only declarations; the linker then reads each function that it takes.
std::unique_ptr<llvm::Module> open_library(llvm::LLVMContext& context) {
  const llvm::StringRef bytes(crosswind_bitcode_begin,
                              crosswind_bitcode_end - crosswind_bitcode_begin);
  return checked(llvm::getLazyBitcodeModule({bytes, "primitives"}, context));
}

// The class N...E that typeid names has the member _ZN...7one_rowE, followed by its parameters.
const std::string& symbol_of(const Primitive& primitive) {
  static const llvm::StringMap<std::string> kSymbols = [] {
    llvm::LLVMContext context;
    const std::unique_ptr<llvm::Module> library = open_library(context);
    llvm::StringMap<std::string> symbols;
    for (const llvm::Function& function : *library) {
      const llvm::StringRef name = function.getName();
      if (const size_t end = name.rfind(kBodyMember); end != llvm::StringRef::npos) {
        symbols[name.slice(2, end).str() + "E"] = name;
      }
    }
    return symbols;
  }();
  const auto found = kSymbols.find(primitive.identity->name());
  ensure(found != kSymbols.end(),
         "a primitive has no bitcode: define it in a *_primitives.cpp file");
  return found->second;
}

}  // namespace

llvm::Function* declare_body(llvm::Module& module, const Primitive& primitive) {
  llvm::LLVMContext& context = module.getContext();
  return llvm::cast<llvm::Function>(module
                                        .getOrInsertFunction(symbol_of(primitive),
                                                             llvm::Type::getVoidTy(context),
                                                             llvm::PointerType::get(context, 0))
                                        .getCallee());
}

void inline_bodies(llvm::Module& module) {
  std::unique_ptr<llvm::Module> library = open_library(module.getContext());
  // This list keeps the bodies in the bitcode, and here would pull in all of them.
  library->getNamedGlobal("llvm.compiler.used")->eraseFromParent();
  ensure(!llvm::Linker::linkModules(module, std::move(library), llvm::Linker::LinkOnlyNeeded),
         "the primitives' bitcode does not link");
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    if (!function.getName().contains(kBodyMember)) {
      continue;
    }
    for (llvm::User* call : llvm::make_early_inc_range(function.users())) {
      llvm::InlineFunctionInfo info;
      ensure(llvm::InlineFunction(*llvm::cast<llvm::CallBase>(call), info, false, nullptr, false)
                 .isSuccess(),
             "a primitive's body cannot be inlined");
    }
    function.eraseFromParent();
  }
  // Helpers that came along belong to this module alone.
  for (llvm::GlobalObject& object : module.global_objects()) {
    if (object.hasLinkOnceLinkage() || object.hasWeakLinkage()) {
      object.setLinkage(llvm::GlobalValue::InternalLinkage);
      object.setComdat(nullptr);
    }
  }
}

}  // namespace crosswind
