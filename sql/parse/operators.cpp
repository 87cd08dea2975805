// Prefix, infix and postfix operators, by precedence climbing.
#include <algorithm>

#include "sql/parse/grammar.h"

namespace crosswind::sql {
namespace {

using ast::Kind;

struct ComparisonOperator {
  std::string_view symbol;
  Comparison comparison;
  Comparison opposite;
};

constexpr ComparisonOperator kComparisons[] = {
    {"=", Comparison::Equal, Comparison::NotEqual},
    {"<>", Comparison::NotEqual, Comparison::Equal},
    {"!=", Comparison::NotEqual, Comparison::Equal},
    {"<", Comparison::Less, Comparison::GreaterEqual},
    {"<=", Comparison::LessEqual, Comparison::Greater},
    {">", Comparison::Greater, Comparison::LessEqual},
    {">=", Comparison::GreaterEqual, Comparison::Less},
};

// In the order of Arithmetic.
constexpr std::string_view kArithmeticSymbols = "+-*/%";

constexpr std::pair<std::string_view, Precedence> kPrecedences[] = {
    {"or", Precedence::Or},
    {"and", Precedence::And},
    {"is", Precedence::Is},
    {"isnull", Precedence::Is},
    {"notnull", Precedence::Is},
    {"between", Precedence::Membership},
    {"in", Precedence::Membership},
    {"like", Precedence::Membership},
    {"ilike", Precedence::Membership},
    {"similar", Precedence::Membership},
    {"overlaps", Precedence::Membership},
    {"&", Precedence::Concatenation},
    {"|", Precedence::Concatenation},
    {"#", Precedence::Concatenation},
    {"<<", Precedence::Concatenation},
    {">>", Precedence::Concatenation},
    {"~", Precedence::Concatenation},
    {"~*", Precedence::Concatenation},
    {"!~", Precedence::Concatenation},
    {"!~*", Precedence::Concatenation},
    {"||", Precedence::Concatenation},
    {"+", Precedence::Sum},
    {"-", Precedence::Sum},
    {"*", Precedence::Product},
    {"/", Precedence::Product},
    {"%", Precedence::Product},
    {"^", Precedence::Power},
    {"::", Precedence::Cast},
};

const ComparisonOperator* find_comparison(std::string_view symbol) {
  const auto* found = std::ranges::find(kComparisons, symbol, &ComparisonOperator::symbol);
  return found == std::end(kComparisons) ? nullptr : found;
}

ast::Expression negated_if(bool negated, ast::Expression input) {
  const Position where = input.position;
  return negated ? syntax_node(Kind::Not, where, std::move(input)) : std::move(input);
}

ast::Expression compared(Comparison comparison, Position where, ast::Expression left,
                         ast::Expression right) {
  ast::Expression node = syntax_node(Kind::Compare, where, std::move(left), std::move(right));
  node.detail = comparison;
  return node;
}

// A row IS NULL if all its fields are, and IS NOT NULL if none is.
ast::Expression null_test(bool negated, Position where, ast::Expression input) {
  const auto test = [&](ast::Expression value) {
    return negated_if(negated, syntax_node(Kind::IsNull, where, std::move(value)));
  };
  if (input.kind != Kind::Row) {
    return test(std::move(input));
  }
  ast::Expression all{Kind::And, where};
  for (ast::Expression& field : input.children) {
    all.children.push_back(test(std::move(field)));
  }
  return all;
}

ast::QueryPtr rows_of(std::vector<ast::Expression> values, Position where) {
  auto query = std::make_unique<ast::Query>();
  query->position = where;
  auto& list = query->body.emplace<ast::ValuesList>();
  for (ast::Expression& value : values) {
    const Position position = value.position;
    list.rows.push_back(syntax_node(Kind::Row, position, std::move(value)));
  }
  return query;
}

}  // namespace

ast::Expression Grammar::expression(Precedence floor) {
  Level level(*this);
  ast::Expression left = prefixed();
  for (Precedence next = next_precedence(); next > floor; next = next_precedence()) {
    if (next > Precedence::And) {
      level.push_down();
      left = infix(std::move(left), next);
      continue;
    }
    const Kind connective = next == Precedence::And ? Kind::And : Kind::Or;
    const Position where = advance().position;
    if (left.kind != connective) {
      level.push_down();
      left = syntax_node(connective, where, std::move(left));
    }
    left.children.push_back(expression(next));
  }
  return left;
}

std::vector<ast::Expression> Grammar::expression_list() {
  return comma_list([&] { return expression(); });
}

Precedence Grammar::next_precedence() const {
  const bool negated = next_is("not");
  const std::string_view symbol = key(negated ? 1 : 0);
  for (const auto& [candidate, precedence] : kPrecedences) {
    if (candidate == symbol && (!negated || precedence == Precedence::Membership)) {
      return precedence;
    }
  }
  return !negated && find_comparison(symbol) ? Precedence::Comparison : Precedence::None;
}

ast::Expression Grammar::prefixed() {
  const Position where = position();
  if (accept("not")) {
    return syntax_node(Kind::Not, where, expression(Precedence::Not));
  }
  if (accept("~")) {
    return call_node("~", where, expression(Precedence::Concatenation));
  }
  if (accept("+")) {
    return expression(Precedence::Sign);
  }
  if (!accept("-")) {
    return primary();
  }
  ast::Expression input = expression(Precedence::Sign);
  if (input.kind != Kind::Number) {
    return syntax_node(Kind::Negate, where, std::move(input));
  }
  // The sign is part of a number, so that -2147483648 is an INTEGER.
  return literal_node(Kind::Number, where,
                      input.text.starts_with('-') ? input.text.substr(1) : "-" + input.text);
}

ast::Expression Grammar::infix(ast::Expression left, Precedence precedence) {
  switch (precedence) {
    case Precedence::Is:
      return is_test(std::move(left));
    case Precedence::Comparison:
      return comparison(std::move(left));
    case Precedence::Membership:
      return membership(std::move(left));
    default:
      break;
  }
  const Token& symbol = advance();
  if (precedence == Precedence::Cast) {
    return cast(std::move(left), symbol.position);
  }
  ast::Expression node =
      syntax_node(Kind::Call, symbol.position, std::move(left), expression(precedence));
  if (precedence == Precedence::Sum || precedence == Precedence::Product) {
    node.kind = Kind::Arithmetic;
    node.detail = static_cast<Arithmetic>(kArithmeticSymbols.find(symbol.text));
  } else if (symbol.text.find('~') != std::string::npos) {
    node.text = "regexp_like";
    node.children.push_back(
        literal_node(Kind::String, symbol.position, symbol.text.ends_with('*') ? "i" : ""));
    return negated_if(symbol.text.starts_with('!'), std::move(node));
  } else {
    node.text = precedence == Precedence::Power ? "power" : symbol.text;
  }
  return node;
}

ast::Expression Grammar::comparison(ast::Expression left) {
  const ComparisonOperator& symbol = *find_comparison(key());
  const Position where = advance().position;
  if (accept("any") || accept("some")) {
    return any(std::move(left), symbol.comparison, where);
  }
  if (accept("all")) {
    return negated_if(true, any(std::move(left), symbol.opposite, where));
  }
  return compared(symbol.comparison, where, std::move(left), expression(Precedence::Comparison));
}

ast::Expression Grammar::any(ast::Expression left, Comparison comparison, Position where) {
  ast::Expression node = syntax_node(Kind::Any, where, std::move(left));
  node.detail = comparison;
  if (!next_is("array", 1) || !next_is("[", 2)) {
    node.query = query_in_parentheses();
    return node;
  }
  // An array is no value here, but only a way to write a list.
  std::vector<ast::Expression> values = parenthesized([&] {
    accept("array", "[");
    std::vector<ast::Expression> list = expression_list();
    expect("]");
    return list;
  });
  if (comparison == Comparison::Equal) {
    node.kind = Kind::InList;
    std::ranges::move(values, std::back_inserter(node.children));
  } else {
    node.query = rows_of(std::move(values), where);
  }
  return node;
}

ast::Expression Grammar::is_test(ast::Expression left) {
  const Position where = position();
  const bool short_form = !accept("is");
  const bool negated = accept(short_form ? "notnull" : "not");
  if (short_form ? negated || accept("isnull") : accept("null") || accept("unknown")) {
    return null_test(negated, where, std::move(left));
  }
  if (accept("distinct", "from")) {
    return negated_if(!negated, compared(Comparison::NotDistinct, where, std::move(left),
                                         expression(Precedence::Is)));
  }
  if (!next_is_any({"true", "false"})) {
    fail_expected("NULL, TRUE, FALSE, UNKNOWN or DISTINCT FROM");
  }
  const bool is_false = next_is("false");
  advance();
  return negated_if(negated,
                    syntax_node(Kind::IsTrue, where, negated_if(is_false, std::move(left))));
}

ast::Expression Grammar::membership(ast::Expression left) {
  const Position where = position();
  const bool negated = accept("not");
  if (accept("between")) {
    return negated_if(negated, between(std::move(left), where));
  }
  if (accept("overlaps")) {
    return negated_if(negated, overlaps(std::move(left), where));
  }
  if (!accept("in")) {
    ast::Expression like = call_node(label().text, where, std::move(left));
    if (like.text == "similar") {
      expect("to");
    }
    like.children.push_back(expression(Precedence::Membership));
    if (accept("escape")) {
      like.children.push_back(expression(Precedence::Membership));
    }
    return negated_if(negated, std::move(like));
  }
  if (next_is_query_in_parentheses()) {
    return negated_if(negated, any(std::move(left), Comparison::Equal, where));
  }
  ast::Expression in{Kind::InList, where, parenthesized([&] { return expression_list(); })};
  in.children.insert(in.children.begin(), std::move(left));
  return negated_if(negated, std::move(in));
}

ast::Expression Grammar::overlaps(ast::Expression left, Position where) {
  ast::Expression right = expression(Precedence::Membership);
  for (const ast::Expression* period : {&left, &right}) {
    if (period->kind != Kind::Row || period->children.size() != 2) {
      throw ErrorAt(period->position, ErrorKind::Syntax,
                    "each side of OVERLAPS is (start, end) or (start, length)");
    }
  }
  return call_node("overlaps", where, std::move(left.children[0]), std::move(left.children[1]),
                   std::move(right.children[0]), std::move(right.children[1]));
}

ast::Expression Grammar::between(ast::Expression left, Position where) {
  refuse("symmetric", "symmetric ranges");
  ast::Expression low = expression(Precedence::Membership);
  expect("and");
  return syntax_node(Kind::Between, where, std::move(left), std::move(low),
                     expression(Precedence::Membership));
}

}  // namespace crosswind::sql
