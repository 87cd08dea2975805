#include "sql/parse/hint_grammar.h"

#include <algorithm>
#include <charconv>

#include "sql/parse/token_stream.h"

namespace crosswind::sql {
namespace {

// As many as a query may join, so that any tree of them can be written.
constexpr size_t kMostNames = 1024;
constexpr size_t kMostLevels = kMostNames;

struct HintKind {
  std::string_view name;
  Hint::Demand demand;
  size_t least_names = 0;
};

const HintKind kHintKinds[] = {
    {"Leading", Hint::Leading(), 2},
    {"Build", Hint::Build(), 1},
    {hint_name(JoinAlgorithm::Hash), JoinAlgorithm::Hash, 1},
    {hint_name(JoinAlgorithm::Merge), JoinAlgorithm::Merge, 1},
    {hint_name(JoinAlgorithm::NestedLoops), JoinAlgorithm::NestedLoops, 1},
    {"NestLoop", JoinAlgorithm::NestedLoops, 1},
    {"HashAggregate", GroupingAlgorithm::Hash},
    {"StreamingAggregate", GroupingAlgorithm::Streaming},
    {"GroupJoin", GroupingAlgorithm::GroupJoin},
    {"Rows", Hint::Rows(), 1},
    {"Filters", Hint::Filters(), 1},
};

class HintGrammar : TokenStream {
 public:
  HintGrammar(std::string_view text, Position offset) : TokenStream(text, offset) {}

  std::vector<Hint> within_comment() {
    std::vector<Hint> hints = bare_hints();
    refuse_stray_hints();
    return hints;
  }

  std::vector<Hint> with_comments() {
    std::vector<Hint> hints = bare_hints();
    take_hints(0, hints);
    return hints;
  }

 private:
  std::vector<Hint> bare_hints() {
    std::vector<Hint> hints;
    while (peek().kind != TokenKind::End) {
      hints.push_back(hint());
      accept(",");
    }
    return hints;
  }

  Hint hint() {
    const char* const first = peek().text.data();
    const Position start = position();
    const HintKind& kind = hint_kind();
    Hint hint{kind.demand, {.position = start}};
    names_ = 0;
    expect("(");
    while (has_another_part(hint)) {
      hint.relations.parts.push_back(hint.as<Hint::Leading>() ? tree(1) : relation());
      accept(",");
    }
    if (names_ < kind.least_names) {
      fail_expected(fmt::format("{} in {}", kind.least_names == 1 ? "a name" : "two names or more",
                                kind.name));
    }
    if (hint.as<Hint::Rows>()) {
      hint.demand = rows();
    } else if (hint.as<Hint::Filters>()) {
      hint.demand = filters();
    }
    hint.text.assign(first, peek().text.data() + peek().text.size());
    expect(")");
    return hint;
  }

  // Rows ends in a number, and Filters in a strategy.
  bool has_another_part(const Hint& hint) const {
    if (hint.as<Hint::Rows>()) {
      return peek().kind == TokenKind::Word || peek().kind == TokenKind::QuotedName;
    }
    return !next_is(")") && !(hint.as<Hint::Filters>() && next_is(")", 1));
  }

  const HintKind& hint_kind() {
    if (peek().kind != TokenKind::Word) {
      fail_expected("a hint");
    }
    std::vector<std::string> folded;
    std::string all;
    for (const HintKind& kind : kHintKinds) {
      if (accept(folded.emplace_back(lower_case(kind.name)))) {
        return kind;
      }
      all += (all.empty() ? "" : ", ") + std::string(kind.name);
    }
    throw ErrorAt(position(), ErrorKind::Directive, "there is no hint \"{}\" (there are {}){}",
                  peek().text, all, suggestion(key(), folded));
  }

  Hint::Argument tree(size_t level) {
    if (!next_is("(")) {
      return relation();
    }
    if (level == kMostLevels) {
      throw ErrorAt(position(), ErrorKind::Unsupported,
                    "the hint is nested too deeply: the limit is {} levels", kMostLevels);
    }
    Hint::Argument list{.position = position()};
    expect("(");
    do {
      list.parts.push_back(tree(level + 1));
      accept(",");
    } while (!accept(")"));
    return list;
  }

  // s.orders#2~1+3, with no space in it.
  Hint::Argument relation() {
    if (++names_ > kMostNames) {
      throw ErrorAt(position(), ErrorKind::Unsupported,
                    "the hint has too many names: the limit is {}", kMostNames);
    }
    Hint::Argument name{.position = position()};
    do {
      name.path.push_back(spelled_for_hints(label().text));
    } while (accept("."));
    name.path.back() += mark("#");
    name.suffix = mark("~");
    name.suffix += mark("+");
    return name;
  }

  // The symbol and any number after it, if they are a part of the name before them.
  std::string mark(std::string_view symbol) {
    if (!follows_directly() || !accept(symbol)) {
      return {};
    }
    const bool has_number = follows_directly() && peek().kind == TokenKind::Number;
    return std::string(symbol) + std::string(has_number ? advance().text : "");
  }

  bool follows_directly() const { return position() == end_of_previous(); }

  // It may be in quotes, as the value of the setting is.
  Hint::Filters filters() {
    const std::string strategy = peek().kind == TokenKind::String ? string() : label().text;
    return {strategy == "none" ? "off" : strategy};
  }

  Hint::Rows rows() {
    Hint::Rows rows{.is_factor = !accept("#") && accept("*")};
    const std::string_view text = peek().text;
    if (peek().kind != TokenKind::Number ||
        std::from_chars(text.begin(), text.end(), rows.count).ec != std::errc{}) {
      fail_expected("a number of rows, or * and a factor");
    }
    advance();
    return rows;
  }

  size_t names_ = 0;  // In the current hint.
};

}  // namespace

std::vector<Hint> parse_hint_comment(std::string_view comment, Position offset) {
  comment.remove_prefix(kHintOpening.size());
  comment.remove_suffix(std::string_view("*/").size());
  return HintGrammar(comment, offset + kHintOpening.size()).within_comment();
}

std::vector<Hint> parse_hints(std::string_view text) {
  return HintGrammar(text, 0).with_comments();
}

std::string spelled_for_hints(std::string_view name) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  const auto is_plain = [&](char letter) {
    return (letter >= 'a' && letter <= 'z') || letter == '_' || is_digit(letter);
  };
  if (name.empty() || (std::ranges::all_of(name, is_plain) && !is_digit(name[0]))) {
    return std::string(name);
  }
  std::string quoted = "\"";
  for (const char letter : name) {
    quoted.append(letter == '"' ? 2 : 1, letter);
  }
  return quoted + '"';
}

}  // namespace crosswind::sql
