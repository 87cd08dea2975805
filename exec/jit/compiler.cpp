#include "exec/jit/compiler.h"

#include <dlfcn.h>
#include <llvm/ExecutionEngine/Orc/CompileUtils.h>
#include <llvm/ExecutionEngine/Orc/ExecutionUtils.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>

#include <atomic>

#include "exec/jit/checked.h"
#include "exec/jit/primitive_library.h"
#include "exec/jit/stage_generator.h"

namespace crosswind {
namespace {

struct Effort {
  const char* passes;
  llvm::CodeGenOptLevel code_generator;
};

// By JitLevel. Bodies were optimized when the engine was built, so the quick passes only dissolve
// the calls between them, and move what does not change out of the loop.
constexpr Effort kEfforts[] = {
    {"function(sroa)", llvm::CodeGenOptLevel::None},
    {"function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,"
     "loop-mssa(loop-rotate,licm),early-cse<memssa>,simplifycfg)",
     llvm::CodeGenOptLevel::Less},
    {"default<O2>", llvm::CodeGenOptLevel::Default}};

llvm::orc::JITTargetMachineBuilder machine_builder(Simd simd) {
  llvm::orc::JITTargetMachineBuilder builder{llvm::Triple(llvm::sys::getProcessTriple())};
  builder.setCPU("x86-64");
  builder.setRelocationModel(llvm::Reloc::PIC_);
  builder.setCodeModel(llvm::CodeModel::Small);
  llvm::SmallVector<llvm::StringRef> features;
  llvm::StringRef(simd == Simd::Avx512 ? CROSSWIND_AVX512
                  : simd == Simd::Avx2 ? CROSSWIND_AVX2
                                       : "")
      .split(features, ',', -1, false);
  for (const llvm::StringRef feature : features) {
    builder.getFeatures().AddFeature(feature);
  }
  return builder;
}

// One for the process, never destroyed: compiled code may outlive any static.
llvm::orc::LLJIT& linker() {
  static llvm::orc::LLJIT* const kLinker = [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    auto jit = checked(llvm::orc::LLJITBuilder()
                           .setJITTargetMachineBuilder(machine_builder(Simd::Portable))
                           .setPlatformSetUp(llvm::orc::setUpInactivePlatform)
                           .create());
    // Python loads the engine's symbols locally, so they are looked up through this library.
    Dl_info library;
    ensure(dladdr(reinterpret_cast<void*>(&machine_builder), &library) != 0,
           "the JIT cannot find its library");
    jit->getMainJITDylib().addGenerator(checked(llvm::orc::DynamicLibrarySearchGenerator::Load(
        library.dli_fname, jit->getDataLayout().getGlobalPrefix())));
    return jit.release();
  }();
  return *kLinker;
}

// A target machine is slow to make and not thread-safe.
llvm::TargetMachine& machine_for(Simd simd) {
  thread_local std::array<std::unique_ptr<llvm::TargetMachine>, kSimdLevels> machines;
  std::unique_ptr<llvm::TargetMachine>& machine = machines[static_cast<size_t>(simd)];
  if (!machine) {
    machine = checked(machine_builder(simd).createTargetMachine());
  }
  return *machine;
}

void optimize(llvm::Module& module, llvm::TargetMachine& machine, const char* pipeline) {
  for (llvm::Function& function : module) {
    function.removeFnAttr("target-cpu");
    function.removeFnAttr("target-features");
    function.addFnAttr("tune-cpu", "generic");
    function.removeFnAttr(llvm::Attribute::UWTable);
    function.setDoesNotThrow();
  }
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager call_graph;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerLoopAnalyses(loops);
  builder.registerFunctionAnalyses(functions);
  builder.registerCGSCCAnalyses(call_graph);
  builder.registerModuleAnalyses(modules);
  builder.crossRegisterProxies(loops, functions, call_graph, modules);
  llvm::ModulePassManager passes;
  checked(builder.parsePassPipeline(passes, pipeline));
  passes.run(module, modules);
}

}  // namespace

std::shared_ptr<void> compile_stages(const Pipeline& pipeline, std::span<Stage> stages, Simd simd,
                                     JitLevel level) {
  static std::atomic<uint64_t> next_name = 0;
  llvm::orc::LLJIT& jit = linker();
  llvm::TargetMachine& machine = machine_for(simd);
  const Effort& effort = kEfforts[static_cast<size_t>(level)];
  machine.setOptLevel(effort.code_generator);
  machine.setFastISel(level == JitLevel::None);
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  llvm::Module module("pipeline", context);
  module.setDataLayout(machine.createDataLayout());
  module.setTargetTriple(machine.getTargetTriple().str());

  std::vector<std::pair<Stage*, std::string>> names;
  for (Stage& stage : stages) {
    if (!pipeline.steps[stage.first_step].as<BatchStep>()) {
      names.emplace_back(&stage, "stage" + std::to_string(next_name++));
      generate_stage(module, names.back().second, pipeline, stage);
    }
  }
  if (names.empty()) {
    return nullptr;
  }
  inline_bodies(module);
  optimize(module, machine, effort.passes);

  const llvm::orc::ResourceTrackerSP tracker = jit.getMainJITDylib().createResourceTracker();
  std::shared_ptr<void> code(nullptr, [tracker](void*) { llvm::consumeError(tracker->remove()); });
  checked(jit.addObjectFile(tracker, checked(llvm::orc::SimpleCompiler(machine)(module))));
  for (const auto& [stage, name] : names) {
    stage->function = checked(jit.lookup(name)).toPtr<Stage::Function>();
  }
  return code;
}

}  // namespace crosswind
