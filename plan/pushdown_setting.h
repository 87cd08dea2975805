// The setting `pushdown`, which both the planner and the executors follow.
#pragma once

#include "core/settings.h"

namespace crosswind {

enum class PushdownPolicy : uint8_t { Adaptive, Off, Always, Cost };  // As kPushdown lists them.

extern const Setting kPushdown;

inline PushdownPolicy pushdown_policy(const Settings& settings) {
  return static_cast<PushdownPolicy>(settings.number(kPushdown));
}

}  // namespace crosswind
