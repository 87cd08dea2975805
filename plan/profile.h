// What running a plan measured.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "plan/plan.h"

namespace crosswind {

struct OperatorProfile {
  uint64_t rows = 0;  // That it gave.
  // Its own, summed over threads. A compiled loop counts for the last operator fused into it.
  double time_ms = 0;
  uint64_t memory_bytes = 0;
  std::map<std::string, uint64_t> counters;    // Such as partitions_read.
  std::map<std::string, std::string> choices;  // Made at run time, such as the kind of table.
};

struct PipelineProfile {
  std::string executor;                // What ran it.
  std::vector<const Node*> operators;  // From source to sink.
  uint64_t morsels = 0;
  double compile_ms = 0;
  double run_ms = 0;  // By the clock.
};

struct ExecutionProfile {
  std::map<const Node*, OperatorProfile> operators;  // One that never ran may be missing.
  std::vector<PipelineProfile> pipelines;
  double compile_ms = 0;
  double run_ms = 0;  // Everything but compiling.
};

}  // namespace crosswind
