#include <algorithm>

#include "functions/define_primitive.h"
#include "functions/function_groups.h"
#include "functions/number_format.h"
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

inline int32_t octet_length(StringView text) { return static_cast<int32_t>(text.size()); }
inline int32_t ascii(StringView text) { return strings::code_point(text.view()); }
inline StringView chr(int32_t code, bool& failed) { return strings::character(code, failed); }

template <auto Algorithm>
StringView rewritten(StringArena& arena, StringView text) {
  return Algorithm(arena, text.view());
}

template <auto Algorithm>
StringView by_format(StringArena& arena, StringView text, StringView format, bool& failed) {
  return Algorithm(arena, text.view(), format.view(), failed);
}

template <class Integer>
StringView to_hex(StringArena& arena, Integer number) {
  return strings::hexadecimal(arena, static_cast<std::make_unsigned_t<Integer>>(number));
}

inline StringView split_part(StringView text, StringView delimiter, int32_t field, bool& failed) {
  failed = field == 0;
  return StringView(strings::split_part(text.view(), delimiter.view(), field));
}

inline StringView translate(StringArena& arena, StringView text, StringView from, StringView to) {
  return strings::translate(arena, text.view(), from.view(), to.view());
}

inline StringView repeat(StringArena& arena, StringView text, int32_t times, bool& failed) {
  return strings::cycle(arena, text.view(), int64_t{times} * length(text), failed);
}

// Text that is too long is cut on the right, whichever side is filled.
template <bool Left>
StringView pad_with(StringArena& arena, StringView text, int32_t width, StringView fill,
                    bool& failed) {
  const StringView kept = left(text, std::max(width, 0));
  const StringView padding =
      strings::cycle(arena, fill.view(), int64_t{width} - length(kept), failed);
  return Left ? concatenate(arena, padding, kept) : concatenate(arena, kept, padding);
}

template <bool Left>
StringView pad(StringArena& arena, StringView text, int32_t width, bool& failed) {
  return pad_with<Left>(arena, text, width, {" ", 1}, failed);
}

inline StringView overlay(StringArena& arena, StringView text, StringView part, int32_t first,
                          int32_t count, bool& failed) {
  failed = first < 1;
  return concatenate(arena, concatenate(arena, slice(text, 1, first), part),
                     slice(text, int64_t{first} + count, INT64_MAX));
}

inline StringView overlay_from(StringArena& arena, StringView text, StringView part, int32_t first,
                               bool& failed) {
  return overlay(arena, text, part, first, length(part), failed);
}

}  // namespace body

std::vector<ScalarFunction> string_functions() {
  using namespace body;
  constexpr Type kText = kVarchar;
  constexpr std::string_view kTooLong = "a string would be over 256 MiB long";
  constexpr std::string_view kBeforeStart = "overlay needs a position of 1 or more";
  return {
      {"length", {kText}, kInteger, &primitive<length>()},
      {"lower", {kText}, kText, &primitive<lower>()},
      {"upper", {kText}, kText, &primitive<upper>()},
      {"like", {kText, kText}, kBoolean, &primitive<like>()},
      {"ilike", {kText, kText}, kBoolean, &primitive<ilike>()},
      {"like_escape",
       {kText, kText},
       kText,
       &primitive<by_format<strings::with_backslashes>>(),
       "ESCAPE needs one character or none"},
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
      {"octet_length", {kText}, kInteger, &primitive<octet_length>()},
      {"ascii", {kText}, kInteger, &primitive<ascii>()},
      {"chr", {kInteger}, kText, &primitive<chr>(), "chr needs the code of a character"},
      {"initcap", {kText}, kText, &primitive<rewritten<strings::capitalize>>()},
      {"reverse", {kText}, kText, &primitive<rewritten<strings::reverse>>()},
      {"md5", {kText}, kText, &primitive<rewritten<strings::md5>>()},
      {"sha256", {kText}, kText, &primitive<rewritten<strings::sha256>>()},
      {"$write_number",
       {kText, kText},
       kText,
       &primitive<by_format<number_format::write>>(),
       "the format of to_char has an unsupported pattern, or two points or signs"},
      {"$read_number",
       {kText, kText},
       kText,
       &primitive<by_format<number_format::read>>(),
       "to_number found no digits, or more before the point than its format has"},
      {"to_hex", {kInteger}, kText, &primitive<to_hex<int32_t>>()},
      {"to_hex", {kBigInt}, kText, &primitive<to_hex<int64_t>>()},
      {"split_part",
       {kText, kText, kInteger},
       kText,
       &primitive<split_part>(),
       "split_part has no field 0"},
      {"translate", {kText, kText, kText}, kText, &primitive<translate>()},
      {"repeat", {kText, kInteger}, kText, &primitive<repeat>(), kTooLong},
      {"lpad", {kText, kInteger}, kText, &primitive<pad<true>>(), kTooLong},
      {"lpad", {kText, kInteger, kText}, kText, &primitive<pad_with<true>>(), kTooLong},
      {"rpad", {kText, kInteger}, kText, &primitive<pad<false>>(), kTooLong},
      {"rpad", {kText, kInteger, kText}, kText, &primitive<pad_with<false>>(), kTooLong},
      {"overlay", {kText, kText, kInteger}, kText, &primitive<overlay_from>(), kBeforeStart},
      {"overlay", {kText, kText, kInteger, kInteger}, kText, &primitive<overlay>(), kBeforeStart},
  };
}

}  // namespace crosswind
