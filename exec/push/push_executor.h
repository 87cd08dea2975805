// The push executor: the source drives each batch up through the steps to the sink, as in
// Snowflake. Control stays in one loop, and a step never asks for input.
#pragma once

#include "exec/steps/executor.h"

namespace crosswind {

PreparedPipeline prepare_push(const Pipeline& pipeline, QueryContext& context);

}  // namespace crosswind
