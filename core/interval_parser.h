// The text of an INTERVAL, in the forms that PostgreSQL reads:
//
//   1 year 2 mons -3 days 04:05:06.7 [ago]      1-2 3 4:05:06      P1Y2M3DT4H5M6.7S
#pragma once

#include <string_view>

#include "core/interval.h"

namespace crosswind {

// Nothing if the text is malformed, names a unit twice or is out of range. A fraction passes on to
// the smaller fields, so '1.5 months' is '1 mon 15 days'.
std::optional<Interval> parse_interval(std::string_view text);

}  // namespace crosswind
