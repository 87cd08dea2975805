#include "exec/steps/plugin_step.h"

#include <algorithm>
#include <atomic>
#include <bit>

namespace crosswind {

BatchStep plugin_step(const Instruction& call, const Stream& stream) {
  const std::string name(std::bit_cast<const PluginFunction*>(call.operands.front())->name);
  OperatorProfile& profile = stream.execution().profile_of(stream.owner());
  if (stream.execution().executor.name == "jit") {
    profile.choices["function " + name] = "not compiled, called by batch";
  }
  BatchStep step{call.slots(Primitive::Role::Input), call.slots(Primitive::Role::Output)};
  step.run = [call, wanted = step.inputs.front(), &handed = profile.counters["rows_into_" + name]](
                 const Frame& frame, size_t /*worker*/, size_t rows) {
    const bool* flags = frame.vector<bool>(wanted);
    if (const size_t count = std::count(flags, flags + rows, true); count > 0) {
      std::atomic_ref(handed).fetch_add(count, std::memory_order_relaxed);
    }
    frame.run(frame.bind({&call, 1}, Simd::Portable), rows);
  };
  return step;
}

}  // namespace crosswind
