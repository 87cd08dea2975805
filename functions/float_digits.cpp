#include "functions/float_digits.h"

#include <cfloat>
#include <charconv>
#include <cmath>

#include "core/text.h"

namespace crosswind::float_digits {

Int128 to_decimal(Type from, Type to, double value, bool& failed) noexcept {
  const int trusted = from == kReal ? FLT_DIG : DBL_DIG;
  const double scaled = value * static_cast<double>(power_of_ten(to.scale));
  const double nearest = std::round(scaled);
  // The text is needed only where the digits that do not count could tip the rounding.
  const double doubt = std::abs(scaled) * (from == kReal ? 1e-5 : 1e-14);
  Int128 stored = 0;
  if (std::abs(scaled - nearest) + doubt < 0.5) {
    stored = static_cast<int64_t>(nearest);
    failed = false;
  } else {
    TextBuffer text;
    constexpr auto kNotation = std::chars_format::scientific;
    const char* end =
        from == kDouble && std::abs(scaled) >= 1e15
            ? std::to_chars(text.begin(), text.end(), value, kNotation).ptr
            : std::to_chars(text.begin(), text.end(), value, kNotation, trusted - 1).ptr;
    failed = !parse_stored({to.id, kMaxDecimalDigits, to.scale}, {text.cbegin(), end}, stored);
  }
  return failed ? 0 : stored;
}

}  // namespace crosswind::float_digits
