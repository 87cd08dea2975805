// Lowering of calls to plug-ins. A built-in function runs on all rows, and its failures are masked
// afterwards. One of these runs only on the rows that the guards around it let through.
//
// In `f(x) AND g(x)`, g gets the rows that f has not rejected, and if it throws, the statement
// fails. If f throws, g may yet reject the rows at fault. So those are sought out and flagged, and
// f is called again on any that stay flagged, to throw its own message.
#include <algorithm>
#include <bit>

#include "expression/emitter.h"
#include "functions/operator_primitives.h"

namespace crosswind {

Scalar Emitter::emit_plugin_call(const PluginFunction& function, const std::vector<Slot>& arguments,
                                 Slot valid, Slot arguments_failed) {
  Slot wanted = program_.both(valid, program_.negate(arguments_failed));
  OnFailure on_failure = OnFailure::Raise;
  for (const Guard& guard : guards_) {
    wanted = program_.both(wanted, guard.negated ? program_.negate(guard.rows) : guard.rows);
    on_failure = function.failure.empty() ? on_failure : std::max(on_failure, guard.on_failure);
  }
  const auto call = [&program = program_, &function, arguments](Slot rows, OnFailure then) {
    std::vector<Program::Argument> operands{std::bit_cast<Immediate>(&function),
                                            Immediate{static_cast<int64_t>(then)}, kScratchText,
                                            rows};
    operands.insert(operands.end(), arguments.begin(), arguments.end());
    return program.emit_fallible(*function.body, operands);
  };
  const Program::Outputs outputs = call(wanted, on_failure);
  const auto ends_in = [&](PluginFunction::Outcome outcome) {
    return program_.emit(
        primitives::equal(Physical::Int32),
        {outputs.failed, program_.integer(static_cast<int32_t>(outcome), Physical::Int32)});
  };
  if (on_failure != OnFailure::Raise) {
    failures_.push_back(
        {ends_in(PluginFunction::Outcome::Failed),
         "function \"" + std::string(function.name) + "\" " + std::string(function.failure),
         {},
         [call](Slot rows) { call(rows, OnFailure::Raise); }});
  }
  if (function.may_give_null()) {
    valid = program_.both(valid, program_.negate(ends_in(PluginFunction::Outcome::Null)));
  }
  const Shape shape = Shape::of(function.result, valid != kTrue);
  return {shape, program_.convert(outputs.result, shape.physical()), valid};
}

}  // namespace crosswind
