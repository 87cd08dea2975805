#include "functions/plugin_function.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "core/strategy.h"
#include "functions/plugin_batch.h"
#include "functions/strings.h"

namespace crosswind {
namespace {

using Role = Primitive::Role;

// Whether a body takes ([StringArena&,] arguments... [, bool& failed]) and gives the result.
bool fits(const Primitive& body, const FunctionDefinition& function) {
  const auto is = [](Role role, Type type) {
    return [=](const Primitive::Operand& operand) {
      return operand.role == role && operand.physical == type.physical();
    };
  };
  std::span<const Primitive::Operand> rest = body.operands;
  const auto take = [&](const auto& matches) {
    const bool found = !rest.empty() && matches(rest.front());
    rest = rest.subspan(found ? 1 : 0);
    return found;
  };
  take([](const Primitive::Operand& operand) {
    return operand.role == Role::State && operand.state_bytes == sizeof(StringArena);
  });
  return !body.has_effect &&
         std::ranges::all_of(function.parameters,
                             [&](Type type) { return take(is(Role::Input, type)); }) &&
         (rest.size() == 1 || take(is(Role::Output, kBoolean))) &&
         take(is(Role::Output, function.result)) && rest.empty();
}

void check(const FunctionDefinition& function) {
  const auto refuse = [&](std::string_view reason) {
    throw Error(ErrorKind::Plugin, "function \"{}\" {}", function.name, reason);
  };
  if (function.parameters.empty()) {
    refuse("needs a parameter, since it must give the same result for the same arguments");
  }
  if (!std::isfinite(function.cost) || function.cost < 0) {
    refuse(fmt::format("needs a cost of zero or more nanoseconds a row, not {}", function.cost));
  }
  if (!std::visit([](const auto& body) { return body != nullptr; }, function.body)) {
    refuse("has no body");
  }
  if (const auto* body = std::get_if<const Primitive*>(&function.body);
      body != nullptr && !fits(**body, function)) {
    refuse(fmt::format("has a body whose C++ types are not those of {} returning {}",
                       signature(function.name, function.parameters), function.result.to_string()));
  }
}

Column run_rows(const Primitive& body, const FunctionDefinition& function, const Chunk& arguments) {
  StringArena text;
  const Block failed = Block::zeroed(arguments.rows);
  const Block results(arguments.rows * width_of(function.result.physical()));
  std::vector<void*> operands;
  for (auto column = arguments.columns.begin(); const Primitive::Operand& operand : body.operands) {
    operands.push_back(operand.role == Role::Input   ? const_cast<void*>(column++->data())
                       : operand.role == Role::State ? static_cast<void*>(&text)
                                                     : failed.data());
  }
  operands.back() = results.data();
  body.loops[0](operands.data(), arguments.rows);
  text.check();
  if (std::count(failed.as<bool>(), failed.as<bool>() + arguments.rows, true) > 0) {
    throw std::domain_error(function.failure);
  }
  Column column(function.result);
  column.append(results.data(), nullptr, arguments.rows);
  return column;
}

// All that reads a value relies on its being one of its type.
bool holds_only_legal_values(const Column& column) {
  return with_physical(column.type().physical(), [&]<class T>(T) {
    if constexpr (std::is_same_v<T, StringView>) {
      return std::ranges::all_of(column.values<T>(),
                                 [](const T& text) { return strings::is_utf8(text.view()); });
    } else if constexpr (std::is_same_v<T, double>) {
      return true;
    } else {
      const Range range = column.type().range();
      return std::ranges::all_of(column.values<T>(), [&](T one) { return range.contains(one); });
    }
  });
}

}  // namespace

const Setting kPluginFunctions = Setting::names_of("functions", {}, "Those of plug-ins.");

PluginFunction::PluginFunction(FunctionDefinition definition)
    : definition_(std::move(definition)),
      operands_{{Role::Immediate},
                {Role::Immediate},
                {Role::State, {}, sizeof(StringArena), alignof(StringArena)},
                {Role::Input, Physical::Bool}} {
  check(definition_);
  for (const Type type : definition_.parameters) {
    operands_.push_back({Role::Input, type.physical()});
  }
  operands_.push_back({Role::Output, Physical::Int32});
  operands_.push_back({Role::Output, definition_.result.physical()});
  call_ = {.operands = operands_, .has_effect = false, .identity = nullptr};
  call_.loops.fill(
      [](void* const* operands, size_t count) { call_plugin_on_batch(operands, count); });
  name = definition_.name;
  parameters = definition_.parameters;
  result = definition_.result;
  body = &call_;
  failure = definition_.never_fails ? "" : "failed on a row, but not when it was called again";
}

Column PluginFunction::operator()(Chunk arguments) const {
  const size_t rows = arguments.rows;
  Column column(result);
  try {
    column = may_give_null()
                 ? std::get<BatchBody>(definition_.body)(std::move(arguments))
                 : run_rows(*std::get<const Primitive*>(definition_.body), definition_, arguments);
  } catch (...) {
    blame(fmt::format("function \"{}\"", name));
  }
  if (column.type() != result) {
    throw BadResult(name, fmt::format("is declared to return {}, but gave {}", result.to_string(),
                                      column.type().to_string()));
  }
  if (column.size() != rows) {
    throw BadResult(name, fmt::format("gave {} values for {} rows", column.size(), rows));
  }
  if (!holds_only_legal_values(column)) {
    throw BadResult(name, "gave a value that is no " + result.to_string());
  }
  return column;
}

const PluginOverloads& overloads_in(const Settings::Plugin& plugin) {
  return *static_cast<const PluginOverloads*>(plugin.strategy.get());
}

std::string signature(std::string_view name, const std::vector<Type>& types) {
  std::vector<std::string> names;
  names.reserve(types.size());
  for (const Type type : types) {
    names.push_back(type.to_string());
  }
  return fmt::format("{}({})", name, fmt::join(names, ", "));
}

}  // namespace crosswind
