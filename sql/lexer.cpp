#include "sql/lexer.h"

#include <algorithm>

namespace crosswind::sql {
namespace {

constexpr std::string_view kReservedWords[] = {
    "all",     "and",       "any",        "as",         "asc",    "both",     "case",
    "cast",    "check",     "collate",    "constraint", "create", "cross",    "default",
    "desc",    "distinct",  "else",       "end",        "except", "false",    "fetch",
    "for",     "foreign",   "from",       "full",       "group",  "having",   "ilike",
    "in",      "inner",     "intersect",  "into",       "is",     "isnull",   "join",
    "lateral", "leading",   "left",       "like",       "limit",  "natural",  "not",
    "notnull", "null",      "offset",     "on",         "or",     "order",    "outer",
    "primary", "qualify",   "references", "returning",  "right",  "select",   "similar",
    "some",    "symmetric", "table",      "then",       "to",     "trailing", "true",
    "union",   "unique",    "using",      "when",       "where",  "window",   "with"};
static_assert(std::ranges::is_sorted(kReservedWords));

constexpr std::string_view kLongSymbols[] = {
    "<=", ">=", "<>", "!=", "||", "::", "=>", "!~*", "!~", "~*", "<<", ">>"};
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_space(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }
bool starts_word(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_' ||
         (letter & 0x80) != 0;
}
bool continues_word(char letter) {
  return starts_word(letter) || is_digit(letter) || letter == '$';
}

// A row of plus signs is only a banner.
bool is_hint(std::string_view comment) {
  return comment.starts_with(kHintOpening) && comment[kHintOpening.size()] != '+';
}

class Lexer {
 public:
  explicit Lexer(std::string_view source)
      : source_(source), next_(source.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0) {}

  Token token() {
    while (true) {
      skip_while(is_space);
      const Position start = next_;
      if (take("--")) {
        skip_while([](char letter) { return letter != '\n' && letter != '\r'; });
      } else if (!take("/*")) {
        const TokenKind kind = scan();
        return {kind, start, source_.substr(start, next_ - start)};
      } else if (!skip_block_comment()) {
        return {TokenKind::Unterminated, start, source_.substr(start)};
      } else if (const std::string_view comment = source_.substr(start, next_ - start);
                 is_hint(comment)) {
        return {TokenKind::Hint, start, comment};
      }
    }
  }

 private:
  bool at_end() const { return next_ == source_.size(); }
  char peek(size_t ahead = 0) const {
    return next_ + ahead < source_.size() ? source_[next_ + ahead] : '\0';
  }

  bool take(std::string_view text) {
    const bool found = source_.substr(next_).starts_with(text);
    next_ += found ? text.size() : 0;
    return found;
  }

  template <class Predicate>
  void skip_while(Predicate predicate) {
    while (!at_end() && predicate(source_[next_])) {
      ++next_;
    }
  }

  // Block comments nest.
  bool skip_block_comment() {
    size_t open = 1;
    while (open > 0 && !at_end()) {
      if (take("*/")) {
        --open;
      } else if (take("/*")) {
        ++open;
      } else {
        ++next_;
      }
    }
    return open == 0;
  }

  TokenKind scan() {
    if (at_end()) {
      return TokenKind::End;
    }
    if (take("E'") || take("e'")) {
      return scan_escaped();
    }
    if (starts_word(peek())) {
      skip_while(continues_word);
      return TokenKind::Word;
    }
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) {
      return scan_number();
    }
    if (peek() == '\'' || peek() == '"') {
      return scan_quoted(peek());
    }
    if (take("?")) {
      return TokenKind::Parameter;
    }
    if (take("$")) {
      return is_digit(peek()) ? scan_parameter() : scan_dollar_quoted();
    }
    if (std::ranges::none_of(kLongSymbols, [&](std::string_view symbol) { return take(symbol); })) {
      ++next_;
    }
    return TokenKind::Symbol;
  }

  TokenKind scan_number() {
    skip_while(is_digit);
    if (take(".")) {
      skip_while(is_digit);
    }
    const size_t exponent = peek(1) == '+' || peek(1) == '-' ? 2 : 1;
    if ((peek() == 'e' || peek() == 'E') && is_digit(peek(exponent))) {
      next_ += exponent;
      skip_while(is_digit);
    }
    return unless_run_on(TokenKind::Number);
  }

  TokenKind scan_parameter() {
    skip_while(is_digit);
    return unless_run_on(TokenKind::Parameter);
  }

  // Otherwise 0x10 would be a zero with an alias.
  TokenKind unless_run_on(TokenKind kind) {
    const bool runs_into_word = starts_word(peek());
    skip_while(continues_word);
    return runs_into_word ? TokenKind::Malformed : kind;
  }

  // A doubled quote stands for itself.
  TokenKind scan_quoted(char quote) {
    while (peek() == quote) {
      const size_t close = source_.find(quote, next_ + 1);
      if (close == std::string_view::npos) {
        next_ = source_.size();
        return TokenKind::Unterminated;
      }
      next_ = close + 1;
    }
    return quote == '"' ? TokenKind::QuotedName : TokenKind::String;
  }

  TokenKind scan_escaped() {
    while (!at_end()) {
      if (take("\\")) {
        next_ += at_end() ? 0 : 1;
      } else if (!take("''") && source_[next_++] == '\'') {
        return TokenKind::String;
      }
    }
    return TokenKind::Unterminated;
  }

  TokenKind scan_dollar_quoted() {
    const Position start = next_ - 1;
    skip_while([](char letter) { return starts_word(letter) || is_digit(letter); });
    if (!take("$")) {
      return TokenKind::Malformed;
    }
    const std::string_view tag = source_.substr(start, next_ - start);
    const size_t close = source_.find(tag, next_);
    next_ = close == std::string_view::npos ? source_.size() : close + tag.size();
    return close == std::string_view::npos ? TokenKind::Unterminated : TokenKind::String;
  }

  std::string_view source_;
  Position next_;
};

}  // namespace

std::vector<Token> tokenize(std::string_view source) {
  Lexer lexer(source);
  std::vector<Token> tokens;
  do {
    tokens.push_back(lexer.token());
  } while (tokens.back().kind != TokenKind::End);
  return tokens;
}

std::span<const std::string_view> reserved_words() { return kReservedWords; }

bool is_reserved(std::string_view word) { return std::ranges::binary_search(kReservedWords, word); }

}  // namespace crosswind::sql
