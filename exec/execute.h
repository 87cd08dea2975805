// Runs a physical plan to completion, on the executor that the settings name.
#pragma once

#include <vector>

#include "core/column.h"
#include "core/query_context.h"
#include "plan/profile.h"

namespace crosswind {

struct Executor;

// The values of the `executor` setting, the default first.
const std::vector<Executor>& executors();

// The rows of Plan::result, in order. Their memory is drawn on the context's budget.
std::vector<Chunk> execute(const Plan& plan, QueryContext& context, ExecutionProfile& profile);
// The same on an executor of the caller's own.
std::vector<Chunk> execute(const Plan& plan, const Executor& executor, QueryContext& context,
                           ExecutionProfile& profile);

std::vector<const Setting*> execution_settings();

}  // namespace crosswind
