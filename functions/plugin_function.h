// Scalar functions that plug-ins add to a connection. Like a built-in one, each is a body and a
// row:
//
//   int32_t twice(int32_t x) { return 2 * x; }
//   registry.add_function({"twice", {kInteger}, kInteger, &primitive<twice>(), /*cost=*/1});
//
// All are strict and deterministic. The engine knows nothing else of their code, so unlike a
// built-in body they are handed only rows that reach the call and have no NULL, and may throw.
// docs/plugin-functions.md has the whole contract.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "core/column.h"
#include "core/settings.h"
#include "functions/primitive.h"
#include "functions/scalar_function.h"

namespace crosswind {

// Gives a value or a NULL for each row of the arguments, of which there is at least one. To throw
// is to fail on some of those rows, unless it is an Error of the kind Cancelled or
// OutOfMemory, which ends the statement. Threads call it at the same time.
using BatchBody = std::function<Column(Chunk arguments)>;

struct FunctionDefinition {
  std::string name;
  std::vector<Type> parameters;
  Type result;
  // See functions/define_primitive.h for the first.
  std::variant<const Primitive*, BatchBody> body;
  double cost = 100;  // Nanoseconds for each row.
  // The message when a primitive sets its `failed`.
  std::string failure = "an argument is out of its range";
  // A promise that lets predicates be moved, copied and reordered as freely as a comparison.
  bool never_fails = false;
};

// Its `body` has no bitcode, and takes these operands, of which the last two are outputs:
//
//   its own address, an OnFailure, scratch text, the rows wanted, arguments..., an Outcome, result
class PluginFunction : public ScalarFunction, public std::enable_shared_from_this<PluginFunction> {
 public:
  // What becomes of a batch on which the function throws.
  enum class OnFailure : uint8_t {
    Raise,     // The statement fails.
    FindRows,  // It is halved until the rows at fault are known.
    FailAll,   // All of its rows count as failed.
  };
  enum class Outcome : int32_t { Value, Null, Failed };

  // Throws Error(Plugin) if the parts of the definition do not fit.
  explicit PluginFunction(FunctionDefinition definition);
  PluginFunction(const PluginFunction&) = delete;

  // Null for a built-in one.
  static const PluginFunction* of(const ScalarFunction* function) {
    return function != nullptr && is_call(*function->body)
               ? static_cast<const PluginFunction*>(function)
               : nullptr;
  }
  // Whether the primitive is the `body` of one.
  static bool is_call(const Primitive& primitive) { return primitive.identity == nullptr; }

  double cost() const { return definition_.cost; }
  bool may_give_null() const { return std::holds_alternative<BatchBody>(definition_.body); }
  // Runs the definition's body, and throws Error(Plugin) unless it gives values of the result type.
  Column operator()(Chunk arguments) const;

 private:
  FunctionDefinition definition_;
  std::vector<Primitive::Operand> operands_;
  Primitive call_;
};

// Under this a connection's Settings keep its functions. SET does not know it.
extern const Setting kPluginFunctions;

// Of one name, in order of preference.
using PluginOverloads = std::vector<std::shared_ptr<const PluginFunction>>;
const PluginOverloads& overloads_in(const Settings::Plugin& plugin);

// As in "round(DOUBLE, INTEGER)".
std::string signature(std::string_view name, const std::vector<Type>& types);

}  // namespace crosswind
