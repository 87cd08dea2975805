#include "functions/strings.h"

#include <utf8proc.h>

#include <algorithm>

namespace crosswind::strings {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

// Has `write` fill at most `capacity` bytes and give their end.
template <class Write>
StringView build(StringArena& arena, size_t capacity, Write write) {
  char small[StringView::kInlineBytes];
  char* out = capacity <= sizeof small ? small : arena.allocate(capacity);
  return out == nullptr ? StringView() : StringView(out, write(out) - out);
}

template <char First, char Last, utf8proc_int32_t (*Map)(utf8proc_int32_t)>
StringView change_case(StringArena& arena, std::string_view text) {
  char all_bits = 0;
  for (const char byte : text) {
    all_bits |= byte;
  }
  if ((all_bits & 0x80) == 0) {
    return build(arena, text.size(), [&](char* out) {
      return std::transform(text.begin(), text.end(), out, [](char letter) {
        return static_cast<char>(letter >= First && letter <= Last ? letter ^ 0x20 : letter);
      });
    });
  }
  // A few two-byte letters have a three-byte counterpart.
  return build(arena, text.size() * 3 / 2, [&](char* out) {
    while (!text.empty()) {
      utf8proc_int32_t code = 0;
      const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
      const utf8proc_ssize_t size = utf8proc_iterate(bytes, std::ssize(text), &code);
      if (size < 0) {
        *out++ = text.front();
      } else {
        out += utf8proc_encode_char(Map(code), reinterpret_cast<utf8proc_uint8_t*>(out));
      }
      text.remove_prefix(std::max<utf8proc_ssize_t>(size, 1));
    }
    return out;
  });
}

// Whether a pattern's text up to its next `%` matches at `at`. If so, moves both past it.
bool match_segment(std::string_view text, size_t& at, std::string_view pattern, size_t& next) {
  size_t t = at;
  size_t p = next;
  for (; p < pattern.size() && pattern[p] != '%'; ++p) {
    if (t == text.size()) {
      return false;
    }
    if (pattern[p] == '_') {
      t += bytes_of(text.substr(t), 1);
      continue;
    }
    p += pattern[p] == '\\' && p + 1 < pattern.size() ? 1 : 0;
    if (text[t++] != pattern[p]) {
      return false;
    }
  }
  // The last segment must end where the text does.
  if (p == pattern.size() && t != text.size()) {
    return false;
  }
  at = t;
  next = p;
  return true;
}

}  // namespace

// Matching each segment as early as possible is never wrong, so nothing backtracks past a `%`.
bool like(std::string_view text, std::string_view pattern) noexcept {
  size_t at = 0;
  size_t next = 0;
  if (!match_segment(text, at, pattern, next)) {
    return false;
  }
  while (next < pattern.size()) {
    next = pattern.find_first_not_of('%', next);
    if (next == kNowhere) {
      return true;
    }
    const bool starts_literally = pattern[next] != '_' && pattern[next] != '\\';
    while (true) {
      at = starts_literally ? text.find(pattern[next], at) : at;
      if (at >= text.size()) {
        return false;
      }
      if (match_segment(text, at, pattern, next)) {
        break;
      }
      at += bytes_of(text.substr(at), 1);
    }
  }
  return true;
}

StringView lower(StringArena& arena, std::string_view text) noexcept {
  return change_case<'A', 'Z', utf8proc_tolower>(arena, text);
}

StringView upper(StringArena& arena, std::string_view text) noexcept {
  return change_case<'a', 'z', utf8proc_toupper>(arena, text);
}

StringView concatenate(StringArena& arena, std::string_view a, std::string_view b) noexcept {
  return build(arena, a.size() + b.size(), [&](char* out) {
    return std::copy(b.begin(), b.end(), std::copy(a.begin(), a.end(), out));
  });
}

StringView replace(StringArena& arena, std::string_view text, std::string_view from,
                   std::string_view to) noexcept {
  const auto find = [&](size_t start) { return from.empty() ? kNowhere : text.find(from, start); };
  size_t size = text.size();
  for (size_t at = find(0); at != kNowhere; at = find(at + from.size())) {
    size += to.size() - from.size();
  }
  return build(arena, size, [&](char* out) {
    size_t done = 0;
    for (size_t at = find(0); at != kNowhere; at = find(done)) {
      out = std::copy(to.begin(), to.end(), out + text.copy(out, at - done, done));
      done = at + from.size();
    }
    return out + text.copy(out, kNowhere, done);
  });
}

std::string_view trim_left(std::string_view text, std::string_view characters) noexcept {
  while (!text.empty() && characters.find(text.substr(0, bytes_of(text, 1))) != kNowhere) {
    text.remove_prefix(bytes_of(text, 1));
  }
  return text;
}

std::string_view trim_right(std::string_view text, std::string_view characters) noexcept {
  while (!text.empty()) {
    size_t last = text.size() - 1;
    while (last > 0 && continues_character(text[last])) {
      --last;
    }
    if (characters.find(text.substr(last)) == kNowhere) {
      break;
    }
    text = text.substr(0, last);
  }
  return text;
}

}  // namespace crosswind::strings
