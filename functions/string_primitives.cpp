#include <algorithm>

#include "functions/define_primitive.h"
#include "functions/function_groups.h"
#include "functions/strings.h"

namespace crosswind {
namespace body {

inline int32_t length(StringView text) { return strings::length(text.view()); }
inline StringView lower(StringArena& arena, StringView text) {
  return strings::lower(arena, text.view());
}
inline StringView upper(StringArena& arena, StringView text) {
  return strings::upper(arena, text.view());
}

inline bool like(StringView text, StringView pattern) {
  return strings::like(text.view(), pattern.view());
}

inline bool ilike(StringArena& arena, StringView text, StringView pattern) {
  return like(lower(arena, text), lower(arena, pattern));
}

inline StringView concatenate(StringArena& arena, StringView a, StringView b) {
  return strings::concatenate(arena, a.view(), b.view());
}

inline StringView replace(StringArena& arena, StringView text, StringView from, StringView to) {
  return strings::replace(arena, text.view(), from.view(), to.view());
}

// The characters from position `first` up to position `end`, where the first character is 1.
inline StringView slice(StringView text, int64_t first, int64_t end) {
  std::string_view rest = text.view();
  rest.remove_prefix(strings::bytes_of(rest, first - 1));
  return {rest.data(), strings::bytes_of(rest, end - std::max<int64_t>(first, 1))};
}

inline StringView substring_from(StringView text, int32_t first) {
  return slice(text, first, INT64_MAX);
}

inline StringView substring(StringView text, int32_t first, int32_t count, bool& failed) {
  failed = count < 0;
  return slice(text, first, int64_t{first} + count);
}

// A negative count says how many characters to leave out.
inline StringView left(StringView text, int32_t count) {
  return slice(text, 1, int64_t{count} + 1 + (count < 0 ? length(text) : 0));
}

inline StringView right(StringView text, int32_t count) {
  return slice(text, (count < 0 ? 0 : length(text)) - int64_t{count} + 1, INT64_MAX);
}

inline StringView trim_left(StringView text, StringView characters) {
  return StringView(strings::trim_left(text.view(), characters.view()));
}

inline StringView trim_right(StringView text, StringView characters) {
  return StringView(strings::trim_right(text.view(), characters.view()));
}

inline StringView trim_both(StringView text, StringView characters) {
  return trim_left(trim_right(text, characters), characters);
}

template <StringView (*Trim)(StringView, StringView)>
StringView of_spaces(StringView text) {
  return Trim(text, {" ", 1});
}

inline int32_t position(StringView text, StringView part) {
  const size_t at = text.view().find(part.view());
  return at == std::string_view::npos ? 0 : strings::length({text.data(), at}) + 1;
}

inline bool starts_with(StringView text, StringView prefix) {
  return text.view().starts_with(prefix.view());
}

}  // namespace body

std::vector<ScalarFunction> string_functions() {
  using namespace body;
  constexpr Type kText = kVarchar;
  return {
      {"length", {kText}, kInteger, &primitive<length>()},
      {"lower", {kText}, kText, &primitive<lower>()},
      {"upper", {kText}, kText, &primitive<upper>()},
      {"like", {kText, kText}, kBoolean, &primitive<like>()},
      {"ilike", {kText, kText}, kBoolean, &primitive<ilike>()},
      {"concat_two", {kText, kText}, kText, &primitive<concatenate>()},
      {"replace", {kText, kText, kText}, kText, &primitive<replace>()},
      {"substring", {kText, kInteger}, kText, &primitive<substring_from>()},
      {"substring",
       {kText, kInteger, kInteger},
       kText,
       &primitive<substring>(),
       "a substring cannot have a negative length"},
      {"left", {kText, kInteger}, kText, &primitive<left>()},
      {"right", {kText, kInteger}, kText, &primitive<right>()},
      {"ltrim", {kText}, kText, &primitive<of_spaces<trim_left>>()},
      {"ltrim", {kText, kText}, kText, &primitive<trim_left>()},
      {"rtrim", {kText}, kText, &primitive<of_spaces<trim_right>>()},
      {"rtrim", {kText, kText}, kText, &primitive<trim_right>()},
      {"btrim", {kText}, kText, &primitive<of_spaces<trim_both>>()},
      {"btrim", {kText, kText}, kText, &primitive<trim_both>()},
      {"strpos", {kText, kText}, kInteger, &primitive<position>()},
      {"starts_with", {kText, kText}, kBoolean, &primitive<starts_with>()},
  };
}

}  // namespace crosswind
