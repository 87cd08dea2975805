// How a query finds the plan that is pinned to it, and how people see the pins.
#pragma once

#include "core/settings.h"
#include "engine/replay/footing.h"

namespace crosswind::replay {

extern const Setting kPinnedPlans;

// The query's tokens. Spaces, comments, hints and the case of words do not count.
std::string pin_key(std::string_view query);

// The one with the key of the query, and the tables that its names stand for. Null if there is
// none, or if pins are ignored.
const Pin* find_pin(const Pins& pins, const Footing& query, const Settings& settings);

// Whether the setting `hints` has any, or the statement has others than the pin was made with.
bool has_other_hints(std::string_view statement, const Pin& pin, const Settings& settings);

// system.pinned_plans.
sql::SystemTable pins_table(std::function<std::shared_ptr<const Contents>()> contents);

}  // namespace crosswind::replay
