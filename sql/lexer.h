// Cuts SQL text into tokens. It never fails: what is malformed becomes a token that says so, which
// lets a shell ask whether its input is complete.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "sql/source.h"

namespace crosswind::sql {

enum class TokenKind : uint8_t {
  Word,
  Symbol,
  QuotedName,
  String,  // 'plain', E'with\tescapes' or $tag$dollar-quoted$tag$.
  Number,
  Parameter,  // $1 or ?.
  Hint,       // A whole comment that begins with kHintOpening.
  Malformed,
  Unterminated,  // A string, a quoted name or a comment that runs to the end of the text.
  End,
};

inline constexpr std::string_view kHintOpening = "/*+";

struct Token {
  TokenKind kind = TokenKind::End;
  Position position = 0;
  std::string_view text;  // As written, quotes included.
};

// The last token is End. Spaces and other comments give none.
std::vector<Token> tokenize(std::string_view source);

// The words, in lower case, that are names only when quoted.
std::span<const std::string_view> reserved_words();
bool is_reserved(std::string_view word);

}  // namespace crosswind::sql
