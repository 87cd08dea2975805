#include "sql/source.h"

#include <algorithm>
#include <string>

namespace crosswind::sql {
namespace {

// Of a long line, this many bytes are shown on each side of the caret.
constexpr size_t kContext = 60;

bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

size_t characters(std::string_view text) { return std::ranges::count_if(text, starts_character); }

std::string tail_of(std::string_view text) {
  if (text.size() <= kContext) {
    return std::string(text);
  }
  return "..." +
         std::string(std::find_if(text.end() - kContext, text.end(), starts_character), text.end());
}

std::string head_of(std::string_view text) {
  if (text.size() <= kContext) {
    return std::string(text);
  }
  return std::string(text.begin(),
                     std::find_if(text.begin() + kContext, text.end(), starts_character)) +
         "...";
}

}  // namespace

const size_t kMaxNesting = 10'000;
const size_t kMaxPlanHeight = 10'000;

Error ErrorAt::shown_in(std::string_view source) const {
  std::string_view before = source.substr(0, position_);
  const std::string_view after = source.substr(position_);
  const size_t line = 1 + std::ranges::count(before, '\n');
  before.remove_prefix(before.rfind('\n') + 1);

  const std::string lead = tail_of(before);
  std::string excerpt = lead + head_of(after.substr(0, after.find_first_of("\r\n")));
  // A tab would move the text against the caret.
  std::ranges::replace_if(excerpt, [](unsigned char byte) { return byte < ' '; }, ' ');
  return Error(kind(), "line {}, column {}: {}\n  {}\n  {}^", line, characters(before) + 1, what(),
               excerpt, std::string(characters(lead), ' '));
}

void fail_unsupported(Position position, std::string_view feature) {
  throw ErrorAt(position, ErrorKind::Unsupported, "{} are not supported", feature);
}

void check_nesting(size_t levels, Position position) {
  if (levels > kMaxNesting) {
    throw ErrorAt(position, ErrorKind::Unsupported,
                  "the statement is nested too deeply: the limit is {} levels", kMaxNesting);
  }
}

}  // namespace crosswind::sql
