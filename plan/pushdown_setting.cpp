#include "plan/pushdown_setting.h"

namespace crosswind {

const Setting kPushdown = Setting::choice(
    "pushdown", {"adaptive", "off", "always", "cost"},
    "Which groupings, costly predicates and derived predicates go below joins: none, all, or those "
    "estimated to pay. adaptive pushes freely, and pauses what turns out not to pay.");

}  // namespace crosswind
