// A pushdown policy: work goes below the joins only where it is expected to leave a tenth of the
// rows. Costly predicates wait until after them.
//
//   load 'libtenfold.so'; set pushdown = 'tenfold';
#include "engine/plugin.h"
#include "plan/pushdown_setting.h"

namespace {

using namespace crosswind;

bool groups_early(const PushdownPolicy::Grouping& site) { return site.groups * 10 <= site.rows; }
bool derives(const PushdownPolicy::DerivedPredicate& derived) { return derived.share_kept <= 0.1; }

}  // namespace

CROSSWIND_PLUGIN(registry) {
  registry.add(kPushdown, "tenfold", "only what leaves a tenth of the rows",
               {.groups_early = {.judge = groups_early}, .derives = {.judge = derives}});
}
