#include "exec/steps/plugin_step.h"

#include <algorithm>
#include <atomic>
#include <bit>

#include "functions/plugin_batch.h"

namespace crosswind {
namespace {

std::vector<void*> operands_of(const Instruction& call, const Frame& frame) {
  std::vector<void*> pointers;
  for (size_t i = 0; const int64_t& operand : call.operands) {
    const Primitive::Role role = call.primitive->operands[i++].role;
    pointers.push_back(role == Primitive::Role::Immediate ? const_cast<int64_t*>(&operand)
                       : role == Primitive::Role::State   ? frame.states()[operand]
                                                          : frame.vectors()[operand]);
  }
  return pointers;
}

}  // namespace

BatchStep plugin_step(const Instruction& call, const Stream& stream) {
  const std::string name(std::bit_cast<const PluginFunction*>(call.operands.front())->name);
  OperatorProfile& profile = stream.execution().profile_of(stream.owner());
  if (stream.execution().executor.name == "jit") {
    profile.choices["function " + name] = "not compiled, called by batch";
  }
  BatchStep step{call.slots(Primitive::Role::Input), call.slots(Primitive::Role::Output)};
  step.run = [call, &query = stream.execution().context, wanted = step.inputs.front(),
              &handed = profile.counters["rows_into_" + name]](const Frame& frame,
                                                               size_t /*worker*/, size_t rows) {
    const bool* flags = frame.vector<bool>(wanted);
    if (const size_t count = std::count(flags, flags + rows, true); count > 0) {
      std::atomic_ref(handed).fetch_add(count, std::memory_order_relaxed);
    }
    call_plugin_on_batch(operands_of(call, frame).data(), rows, &query);
    frame.check();
  };
  return step;
}

}  // namespace crosswind
