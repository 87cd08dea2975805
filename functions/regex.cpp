#include "functions/regex.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <deque>
#include <memory>
#include <span>

#include "functions/strings.h"

namespace crosswind::regex {
namespace {

constexpr size_t kPatternsKept = 32;
constexpr std::string_view kFlags = "icnmsqg";

// The whole match, and then its groups. One that took no part has no data.
using Groups = std::span<re2::StringPiece>;

struct Compiled {
  std::string text;
  std::string flags;
  std::unique_ptr<RE2> automaton;  // Null if a flag is unknown.
};

std::unique_ptr<RE2> compile(Pattern pattern) {
  if (pattern.flags.find_first_not_of(kFlags) != std::string_view::npos) {
    return nullptr;
  }
  // Of flags that contradict each other, the last one counts.
  const auto is_on = [&](std::string_view on, const char* on_or_off) {
    const size_t last = pattern.flags.find_last_of(on_or_off);
    return last != std::string_view::npos && on.find(pattern.flags[last]) != std::string_view::npos;
  };
  const bool by_lines = is_on("nm", "nms");
  RE2::Options options(RE2::Quiet);
  options.set_case_sensitive(!is_on("i", "ic"));
  options.set_literal(is_on("q", "q"));
  options.set_dot_nl(!by_lines);
  const std::string prefix = by_lines && !options.literal() ? "(?m)" : "";
  return std::make_unique<RE2>(prefix + std::string(pattern.text), options);
}

// Valid until this thread's next call.
const RE2* compiled(Pattern pattern) {
  thread_local std::deque<Compiled> kept;
  for (const Compiled& entry : kept) {
    if (entry.text == pattern.text && entry.flags == pattern.flags) {
      return entry.automaton.get();
    }
  }
  if (kept.size() == kPatternsKept) {
    kept.pop_back();
  }
  kept.push_front({std::string(pattern.text), std::string(pattern.flags), compile(pattern)});
  return kept.front().automaton.get();
}

const RE2* usable(Pattern pattern, bool& failed) {
  const RE2* automaton = compiled(pattern);
  failed = automaton == nullptr || !automaton->ok();
  return failed ? nullptr : automaton;
}

// Fills `groups` with one match after another, from character `start` on, while `visit` says so.
template <class Visit>
void for_each_match(const RE2& automaton, std::string_view text, int32_t start, Groups groups,
                    Visit visit) {
  if (start > 1 && start - 1 > strings::length(text)) {
    return;
  }
  size_t at = strings::bytes_of(text, start - 1);
  while (at <= text.size() &&
         automaton.Match(text, at, text.size(), RE2::UNANCHORED, groups.data(),
                         static_cast<int>(groups.size())) &&
         visit()) {
    at = groups[0].end() - text.data();
    // An empty match would be found again.
    at += groups[0].empty() ? std::max<size_t>(strings::bytes_of(text.substr(at), 1), 1) : 0;
  }
}

void append_replacement(std::string& out, std::string_view replacement, Groups groups) {
  for (size_t i = 0; i < replacement.size() && out.size() <= strings::kLongestText; ++i) {
    const char escaped =
        replacement[i] == '\\' && i + 1 < replacement.size() ? replacement[i + 1] : '\0';
    if (escaped == '&' || (escaped >= '1' && escaped <= '9')) {
      const size_t group = escaped == '&' ? 0 : escaped - '0';
      out += group < groups.size() ? std::string_view(groups[group]) : "";
      ++i;
    } else {
      out += replacement[i];
      i += escaped == '\\' ? 1 : 0;
    }
  }
}

}  // namespace

std::string fault_of(Pattern pattern) {
  const RE2* automaton = compiled(pattern);
  return automaton != nullptr ? automaton->error()
                              : "the flags are letters of \"" + std::string(kFlags) + '"';
}

bool matches(std::string_view text, Pattern pattern, bool& failed) noexcept {
  const RE2* automaton = usable(pattern, failed);
  return !failed && automaton->Match(text, 0, text.size(), RE2::UNANCHORED, nullptr, 0);
}

int32_t count(std::string_view text, Pattern pattern, int32_t start, bool& failed) noexcept {
  const RE2* automaton = usable(pattern, failed);
  failed = failed || start < 1;
  int32_t found = 0;
  if (re2::StringPiece match; !failed) {
    for_each_match(*automaton, text, start, {&match, 1}, [&] { return ++found; });
  }
  return found;
}

std::optional<std::string_view> find(std::string_view text, Pattern pattern, int32_t start,
                                     int32_t occurrence, int32_t group, bool& failed) noexcept {
  const RE2* automaton = usable(pattern, failed);
  failed = failed || start < 1 || occurrence < 1 || group < 0;
  if (failed || group > std::max(automaton->NumberOfCapturingGroups(), 1)) {
    return std::nullopt;
  }
  std::vector<re2::StringPiece> groups(std::min(group, automaton->NumberOfCapturingGroups()) + 1);
  for_each_match(*automaton, text, start, groups, [&] { return --occurrence > 0; });
  if (occurrence > 0 || groups.back().data() == nullptr) {
    return std::nullopt;
  }
  return std::string_view(groups.back());
}

StringView replace(StringArena& arena, std::string_view text, Pattern pattern,
                   std::string_view replacement, bool& failed) noexcept {
  const RE2* automaton = usable(pattern, failed);
  if (failed) {
    return {};
  }
  // RE2 is fastest when it need not find groups.
  const bool reads_groups = replacement.find('\\') != std::string_view::npos;
  std::array<re2::StringPiece, 10> room;
  const Groups groups(room.data(),
                      1 + (reads_groups ? std::min(automaton->NumberOfCapturingGroups(), 9) : 0));
  std::string out;
  const char* done = text.data();
  for_each_match(*automaton, text, 1, groups, [&] {
    out.append(std::exchange(done, groups[0].end()), groups[0].begin());
    append_replacement(out, replacement, groups);
    failed = out.size() > strings::kLongestText;
    return !failed && pattern.flags.find('g') != std::string_view::npos;
  });
  return failed ? StringView() : strings::concatenate(arena, out, text.substr(done - text.data()));
}

StringView from_similar(StringArena& arena, std::string_view pattern,
                        std::string_view escape) noexcept {
  std::string out = "^(?:";
  int open_brackets = 0;    // Two within a class such as [[:alpha:]].
  size_t first_member = 0;  // Of the open class, where a `]` does not close it.
  for (size_t i = 0; i < pattern.size(); ++i) {
    const char letter = pattern[i];
    if (!escape.empty() && pattern.substr(i).starts_with(escape)) {
      i += escape.size();
      // RE2 refuses a backslash before what is not ASCII.
      out += i < pattern.size() && (pattern[i] & 0x80) == 0 ? "\\" : "";
      out += pattern.substr(i, 1);
    } else if (letter == '\\') {
      out += "\\\\";
    } else if (letter == '[' || open_brackets > 0) {
      first_member =
          open_brackets > 0 ? first_member : i + (pattern.substr(i).starts_with("[^") ? 2 : 1);
      open_brackets += letter == '[' && (open_brackets == 0 || pattern.substr(i).starts_with("[:"));
      open_brackets -= letter == ']' && i != first_member ? 1 : 0;
      out += letter;
    } else if (letter == '%' || letter == '_') {
      out += letter == '%' ? ".*" : ".";
    } else {
      out += letter == '.' || letter == '^' || letter == '$' ? "\\" : "";
      out += letter;
    }
  }
  return strings::concatenate(arena, out, ")$");
}

}  // namespace crosswind::regex
