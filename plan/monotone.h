// Expressions that only rise, or only fall, with their one column, such as `floor(x / 2.5) + 1`.
// Their values at a zone's two ends bound all others. That serves where the range analysis cannot:
// for floats, and for functions that may fail.
#pragma once

#include <optional>

#include "expression/expression.h"
#include "storage/zone_map.h"

namespace crosswind {

// The column, if the expression is monotone in it.
std::optional<ColumnRef> monotone_in(const ExprPtr& expr);

// What such an expression makes of its column's zone. Nothing if it fails at either end, or if
// either is not finite.
std::optional<Zone> image_of(const ExprPtr& expr, const Zone& zone);

}  // namespace crosswind
