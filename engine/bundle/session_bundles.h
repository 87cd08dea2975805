// Makes a bundle of what a session sees, and makes a session see a bundle.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>

#include "engine/bundle.h"
#include "engine/session.h"

namespace crosswind {

// Plans a query in the session, as Connection::plan() does.
using PlanInSession = std::function<std::string(std::string_view query)>;

// Each query is planned twice: on the data, and then on the bundle's summaries, keeping of the
// first time what the second cannot work out. The session is left as it was.
Bundle make_bundle(Session& session, std::span<const BundledQuery> queries, BundleOptions form,
                   const PlanInSession& plan);

// The session takes the bundle's settings, but for those that are given. If it throws, the session
// is as it was.
void use_bundle(Session& session, const Bundle& bundle, const BundleScale& scale,
                const std::map<std::string, std::string>& settings);

}  // namespace crosswind
