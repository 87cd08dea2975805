// The loop of a plug-in function's primitive. It gathers the rows that are wanted, hands them to
// the plug-in, and scatters what comes back. Unlike any other loop, it may throw.
#pragma once

#include <cstddef>

#include "core/error.h"
#include "core/query_context.h"

namespace crosswind {

// A plug-in gave what it was not declared to. No single row is at fault, so none is sought.
class BadResult : public Error {
 public:
  BadResult(std::string_view function, std::string_view problem)
      : Error(ErrorKind::Plugin, "function \"{}\" {}", function, problem) {}
};

// functions/plugin_function.h lists the operands. To seek the rows at fault may take many calls,
// between which a `query` can be cancelled.
void call_plugin_on_batch(void* const* operands, size_t count, QueryContext* query = nullptr);

}  // namespace crosswind
