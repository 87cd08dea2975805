// Each takes all of PostgreSQL's arguments. The binder fills in those that a call leaves out.
#include "functions/define_primitive.h"
#include "functions/function_groups.h"
#include "functions/regex.h"
#include "functions/strings.h"

namespace crosswind {
namespace body {

inline bool regexp_like(StringView text, StringView pattern, StringView flags, bool& failed) {
  return regex::matches(text.view(), {pattern.view(), flags.view()}, failed);
}

inline int32_t regexp_count(StringView text, StringView pattern, int32_t start, StringView flags,
                            bool& failed) {
  return regex::count(text.view(), {pattern.view(), flags.view()}, start, failed);
}

// Where a match starts, or with `after` what follows it. Zero if there is none.
inline int32_t regexp_instr(StringView text, StringView pattern, int32_t start, int32_t occurrence,
                            int32_t after, StringView flags, int32_t group, bool& failed) {
  const auto match =
      regex::find(text.view(), {pattern.view(), flags.view()}, start, occurrence, group, failed);
  failed = failed || after < 0 || after > 1;
  if (failed || !match) {
    return 0;
  }
  return strings::length({text.data(), match->data() + (after == 1 ? match->size() : 0)}) + 1;
}

// Empty if there is no match.
inline StringView regexp_substr(StringView text, StringView pattern, int32_t start,
                                int32_t occurrence, StringView flags, int32_t group, bool& failed) {
  const auto match =
      regex::find(text.view(), {pattern.view(), flags.view()}, start, occurrence, group, failed);
  return match ? StringView(*match) : StringView();
}

inline StringView regexp_replace(StringArena& arena, StringView text, StringView pattern,
                                 StringView replacement, StringView flags, bool& failed) {
  return regex::replace(arena, text.view(), {pattern.view(), flags.view()}, replacement.view(),
                        failed);
}

inline StringView similar_to_escape(StringArena& arena, StringView pattern, StringView escape,
                                    bool& failed) {
  failed = strings::length(escape.view()) > 1;
  return failed ? StringView() : regex::from_similar(arena, pattern.view(), escape.view());
}

}  // namespace body

std::vector<ScalarFunction> regex_functions() {
  using namespace body;
  constexpr Type kText = kVarchar;
  constexpr std::string_view kInvalid = "a regular expression or its flags are invalid";
  constexpr std::string_view kInvalidOrOutOfRange =
      "a regular expression or its flags are invalid, or a number that goes with it is out of "
      "range";
  return {
      {"regexp_like", {kText, kText, kText}, kBoolean, &primitive<regexp_like>(), kInvalid},
      {"regexp_count",
       {kText, kText, kInteger, kText},
       kInteger,
       &primitive<regexp_count>(),
       kInvalidOrOutOfRange},
      {"regexp_instr",
       {kText, kText, kInteger, kInteger, kInteger, kText, kInteger},
       kInteger,
       &primitive<regexp_instr>(),
       kInvalidOrOutOfRange},
      {"regexp_substr",
       {kText, kText, kInteger, kInteger, kText, kInteger},
       kText,
       &primitive<regexp_substr>(),
       kInvalidOrOutOfRange},
      {"regexp_replace",
       {kText, kText, kText, kText},
       kText,
       &primitive<regexp_replace>(),
       "a regular expression or its flags are invalid, or the replaced text is over 256 MiB"},
      {"similar_to_escape",
       {kText, kText},
       kText,
       &primitive<similar_to_escape>(),
       "ESCAPE needs one character or none"},
  };
}

}  // namespace crosswind
