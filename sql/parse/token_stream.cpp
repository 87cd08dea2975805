#include "sql/parse/token_stream.h"

#include <algorithm>
#include <charconv>

#include "sql/parse/hint_grammar.h"
#include "sql/quoting.h"

namespace crosswind::sql {
namespace {

// Syntax trees take about a hundred times the memory of their text.
constexpr size_t kMaxStatementBytes = size_t{16} << 20;

void check_statement_sizes(const std::vector<Token>& tokens) {
  const Token* first = tokens.data();
  for (const Token& token : tokens) {
    if (token.text == ";") {
      first = &token + 1;
    } else if (token.kind != TokenKind::End &&
               token.position + token.text.size() - first->position > kMaxStatementBytes) {
      throw ErrorAt(first->position, ErrorKind::Unsupported,
                    "the statement is too long: the limit is {} MiB", kMaxStatementBytes >> 20);
    }
  }
}

std::string describe(const Token& token) {
  switch (token.kind) {
    case TokenKind::End:
      return "the end of the text";
    case TokenKind::String:
      return "a string";
    case TokenKind::QuotedName:
      return std::string(token.text);
    case TokenKind::Unterminated:
      return token.text[0] == '/' ? "a comment that is never closed"
                                  : "a quote that is never closed";
    default:
      return fmt::format("\"{}\"", token.text);
  }
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return lower;
}

TokenStream::TokenStream(std::string_view source, Position offset)
    : folded_(lower_case(source)), offset_(offset), tokens_(tokenize(source)) {
  check_statement_sizes(tokens_);
  const auto is_hint = [](const Token& token) { return token.kind == TokenKind::Hint; };
  for (const Token& token : tokens_) {
    if (is_hint(token)) {
      hint_comments_.emplace(offset + token.position, token.text);
    }
  }
  std::erase_if(tokens_, is_hint);
  closing_.resize(tokens_.size(), tokens_.size() - 1);
  std::vector<size_t> open;
  for (size_t i = 0; i < tokens_.size(); ++i) {
    if (tokens_[i].text == "(") {
      open.push_back(i);
    } else if (tokens_[i].text == ")" && !open.empty()) {
      closing_[open.back()] = i;
      open.pop_back();
    }
  }
}

Position TokenStream::end_of_previous() const {
  return offset_ + (next_ == 0 ? 0 : tokens_[next_ - 1].position + tokens_[next_ - 1].text.size());
}

Position TokenStream::start_of_statement() const {
  size_t first = next_;
  while (first > 0 && tokens_[first - 1].text != ";") {
    --first;
  }
  return offset_ + (first == 0 ? 0 : tokens_[first - 1].position + 1);
}

void TokenStream::take_hints(Position from, std::vector<Hint>& hints) {
  auto comment = hint_comments_.lower_bound(from);
  for (; comment != hint_comments_.end() && comment->first < position(); ++hints_taken_) {
    std::ranges::move(parse_hint_comment(comment->second, comment->first),
                      std::back_inserter(hints));
    comment = hint_comments_.erase(comment);
  }
}

void TokenStream::refuse_stray_hints() const {
  if (!hint_comments_.empty() && hint_comments_.begin()->first < position()) {
    throw ErrorAt(hint_comments_.begin()->first, ErrorKind::Directive,
                  "this hint comment belongs to no query");
  }
}

bool TokenStream::next_is_any(std::initializer_list<std::string_view> keys, size_t ahead) const {
  return std::ranges::find(keys, key(ahead)) != keys.end();
}

bool TokenStream::next_is_name(size_t ahead) const {
  const TokenKind kind = peek(ahead).kind;
  return kind == TokenKind::QuotedName || (kind == TokenKind::Word && !is_reserved(key(ahead)));
}

bool TokenStream::accept(std::string_view first, std::string_view second) {
  const bool found = next_is(first) && next_is(second, 1);
  next_ += found ? 2 : 0;
  return found;
}

void TokenStream::expect(std::string_view expected) {
  if (!accept(expected)) {
    fail_expected(fmt::format("\"{}\"", expected));
  }
}

void TokenStream::refuse(std::string_view unsupported, std::string_view feature) const {
  if (next_is(unsupported)) {
    fail_unsupported(position(), feature);
  }
}

void TokenStream::fail_expected(std::string_view expected,
                                const std::vector<std::string>& candidates) const {
  throw ErrorAt(position(), ErrorKind::Syntax, "syntax error: expected {}, found {}{}", expected,
                describe(peek()),
                peek().kind == TokenKind::Word ? suggestion(key(), candidates) : "");
}

ast::Name TokenStream::name() {
  if (peek().kind == TokenKind::Word && is_reserved(key())) {
    fail_expected("a name (a reserved word needs double quotes)");
  }
  return label();
}

ast::Name TokenStream::label() {
  const bool quoted = peek().kind == TokenKind::QuotedName && peek().text.size() > 2;
  if (!quoted && peek().kind != TokenKind::Word) {
    fail_expected("a name");
  }
  ast::Name name{quoted ? unquoted(peek()) : std::string(key()), position()};
  advance();
  return name;
}

std::string TokenStream::string() {
  if (peek().kind != TokenKind::String) {
    fail_expected("a string in single quotes");
  }
  return unquoted(advance());
}

int TokenStream::integer() {
  const std::string_view text = peek().text;
  int value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end()) {
    fail_expected("a small whole number");
  }
  advance();
  return value;
}

std::vector<ast::Name> TokenStream::name_list() {
  return parenthesized([&] { return comma_list([&] { return name(); }); });
}

std::vector<ast::Name> TokenStream::optional_name_list() {
  return next_is("(") ? name_list() : std::vector<ast::Name>();
}

TokenStream::Level::Level(TokenStream& stream) : stream_(stream), deepest_before_(stream.deepest_) {
  stream.deepest_ = ++stream.depth_;
  check_nesting(stream.depth_, stream.position());
}

TokenStream::Level::~Level() {
  --stream_.depth_;
  stream_.deepest_ = std::max(stream_.deepest_, deepest_before_);
}

void TokenStream::Level::push_down() { check_nesting(++stream_.deepest_, stream_.position()); }

}  // namespace crosswind::sql
