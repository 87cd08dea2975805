// A cursor over the tokens of a script, with the small moves that the grammar is written in.
//
// A `key` is a keyword in lower case or a symbol. It never matches a quoted name or a string.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sql/ast.h"
#include "sql/lexer.h"

namespace crosswind::sql {

std::string lower_case(std::string_view text);

class TokenStream {
 public:
  // `offset` is where the text begins in the source that positions refer to.
  explicit TokenStream(std::string_view source, Position offset = 0);

 protected:
  // Past the last token is End.
  const Token& peek(size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }
  const Token& advance() { return tokens_[next_++]; }
  Position position() const { return offset_ + peek().position; }
  Position end_of_previous() const;
  // Just past the last semicolon.
  Position start_of_statement() const;
  // Of a word or a symbol; otherwise empty.
  std::string_view key(size_t ahead = 0) const {
    const Token& token = peek(ahead);
    return token.kind <= TokenKind::Symbol
               ? std::string_view(folded_.data() + token.position, token.text.size())
               : std::string_view();
  }
  bool next_is(std::string_view expected, size_t ahead = 0) const { return key(ahead) == expected; }
  bool next_is_any(std::initializer_list<std::string_view> keys, size_t ahead = 0) const;
  bool next_is_name(size_t ahead = 0) const;
  bool at_statement_end() const { return peek().kind == TokenKind::End || next_is(";"); }
  // How far ahead the parenthesis is that closes the one at `ahead`.
  size_t closing(size_t ahead) const { return closing_[next_ + ahead] - next_; }

  // Each consumes all of its keys or none.
  bool accept(std::string_view expected) {
    const bool found = next_is(expected);
    next_ += found ? 1 : 0;
    return found;
  }
  bool accept(std::string_view first, std::string_view second);
  void expect(std::string_view expected);
  // Fails if the next token begins a feature of SQL that we lack.
  void refuse(std::string_view unsupported, std::string_view feature) const;
  [[noreturn]] void fail_expected(std::string_view expected,
                                  const std::vector<std::string>& candidates = {}) const;

  // Hint comments are not among the tokens. This appends the hints of those that lie between
  // `from` and the next token, and that no query has taken yet.
  void take_hints(Position from, std::vector<Hint>& hints);
  // Fails if any before the next token is left.
  void refuse_stray_hints() const;
  size_t hints_taken() const { return hints_taken_; }

  ast::Name name();
  // After AS or a dot, a reserved word is a name too.
  ast::Name label();
  std::string string();
  int integer();

  template <class Parse>
  auto comma_list(Parse&& parse) {
    std::vector<decltype(parse())> items;
    do {
      items.push_back(parse());
    } while (accept(","));
    return items;
  }

  template <class Parse>
  auto parenthesized(Parse&& parse) {
    expect("(");
    auto inside = parse();
    expect(")");
    return inside;
  }

  // In parentheses.
  std::vector<ast::Name> name_list();
  std::vector<ast::Name> optional_name_list();

  // One level of the syntax tree, for as long as it is being parsed.
  class Level {
   public:
    explicit Level(TokenStream& stream);
    ~Level();
    // What the level has parsed so far becomes the left operand of a new node.
    void push_down();

   private:
    TokenStream& stream_;
    size_t deepest_before_;
  };

 private:
  std::string folded_;  // The source in lower case.
  Position offset_;
  std::vector<Token> tokens_;
  std::map<Position, std::string_view> hint_comments_;
  size_t hints_taken_ = 0;
  std::vector<size_t> closing_;
  size_t next_ = 0;
  size_t depth_ = 0;
  size_t deepest_ = 0;  // Of any node within the innermost Level.
};

}  // namespace crosswind::sql
