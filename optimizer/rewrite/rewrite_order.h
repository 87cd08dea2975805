// Which rewrites run, and in what order. rewrite_order.cpp says why each precedes the next.
#pragma once

#include <functional>

#include "core/strategy.h"

namespace crosswind::rewrite {

struct Context;  // See rewrites.h.

enum class Stage : uint8_t {
  Bound,     // On the binder's plan, which may have dependent joins.
  Logical,   // A plug-in comes last, but for the passes that clear up between the joins.
  Physical,  // Once joins are ordered, and before join filters are placed. A plug-in comes first.
};

struct Rewrite {
  std::function<void(Context&)> apply;
  Stage stage = Stage::Logical;
};

extern const StrategySetting<Rewrite> kDisabledRewrites;

// Those that the settings leave switched on. Some come more than once.
std::vector<const Strategy<Rewrite>*> rewrites_of(Stage stage, const Settings& settings);

}  // namespace crosswind::rewrite
