// The pull executor: a tree of iterators whose root asks for the next batch, as in Vertica. Each
// thread has a tree of its own over the shared state. With batch_size = 1 it is a Volcano engine.
#pragma once

#include "exec/steps/executor.h"

namespace crosswind {

PreparedPipeline prepare_pull(const Pipeline& pipeline, QueryContext& context);

}  // namespace crosswind
