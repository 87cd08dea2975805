// A physical plan that can run again, in any process and on any database that it holds for.
//
// Its JSON is that of plan_to_json(), which people read and the plan diff compares, with two more
// keys: "replay" has the query, the assumptions and the plan in full, and "checksums" guards both.
// docs/replay.md describes it. Whatever is refused is an Error(Directive) with only the cause.
#pragma once

#include <memory>

#include "engine/replay/footing.h"
#include "engine/replay/value_codec.h"
#include "optimizer/optimizer_profile.h"

namespace crosswind::replay {

inline constexpr unsigned kFormatVersion = 1;

// Gives what `work` gives, and puts the introduction before the cause of a refusal.
template <class Work>
auto introducing_refusals(std::string_view introduction, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Directive) {
      refuse("{}: {}", introduction, error.what());
    }
    throw;
  }
}

// `profile` is that of making the plan, or of restoring it.
std::string save(const Plan& plan, const OptimizerProfile& profile, const Footing& footing);

class SavedPlan {
 public:
  // Refuses what is no saved plan, is damaged, or has an edit that could not take effect.
  explicit SavedPlan(std::string_view json);

  const std::string& query() const { return query_; }
  const std::vector<Value>& parameters() const { return parameters_; }

  // The plan over the footing of today and for so many workers. Refuses it if an assumption does
  // not hold. What had to be adapted is added to the profile's fallbacks.
  Plan restore(const Footing& today, uint32_t workers, QueryContext& context,
               OptimizerProfile& profile) const;

 private:
  std::shared_ptr<const Json> document_;
  std::string query_;
  std::vector<Value> parameters_;
};

}  // namespace crosswind::replay
