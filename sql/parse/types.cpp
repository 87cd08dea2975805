// Type names, casts, and the literals that begin with a type: DATE '...' and INTERVAL '...'.
#include <algorithm>

#include "sql/parse/grammar.h"
#include "sql/parse/interval.h"

namespace crosswind::sql {
namespace {

struct TypeSpelling {
  std::string_view name;
  Type type;
};

// What a DECIMAL with no precision is where no value suggests a scale.
constexpr Type kAnyDecimal{TypeId::Decimal, kMaxDecimalDigits, 10};

constexpr TypeSpelling kTypes[] = {
    {"boolean", kBoolean},     {"bool", kBoolean},       {"smallint", kSmallInt},
    {"int2", kSmallInt},       {"integer", kInteger},    {"int", kInteger},
    {"int4", kInteger},        {"bigint", kBigInt},      {"int8", kBigInt},
    {"decimal", kAnyDecimal},  {"numeric", kAnyDecimal}, {"dec", kAnyDecimal},
    {"double", kDouble},       {"float", kDouble},       {"float8", kDouble},
    {"real", kDouble},         {"float4", kDouble},      {"date", kDate},
    {"timestamp", kTimestamp}, {"varchar", kVarchar},    {"text", kVarchar},
    {"char", kVarchar},        {"character", kVarchar},
};

const TypeSpelling* find_type(std::string_view name) {
  const auto* found = std::ranges::find(kTypes, name, &TypeSpelling::name);
  return found == std::end(kTypes) ? nullptr : found;
}

ast::Expression interval_node(Position where, std::string_view text, std::string_view unit) {
  return {.kind = ast::Kind::Interval, .position = where, .detail = at(where, [&] {
                                                            return parse_interval(text, unit);
                                                          })};
}

}  // namespace

ast::TypeName Grammar::type_name() {
  const Position where = position();
  const TypeSpelling* spelling = find_type(key());
  if (!spelling) {
    if (next_is_any({"time", "timestamptz", "interval", "bytea", "json", "jsonb", "uuid"})) {
      fail_unsupported(where, fmt::format("values of type \"{}\"", key()));
    }
    std::vector<std::string> names;
    for (const TypeSpelling& type : kTypes) {
      names.emplace_back(type.name);
    }
    fail_expected("a type", names);
  }
  advance();
  ast::TypeName name{spelling->type};
  if (name.type == kAnyDecimal) {
    name.any_scale = !accept("(");
    if (!name.any_scale) {
      const int precision = integer();
      const int scale = accept(",") ? integer() : 0;
      name.type = at(where, [&] { return Type::decimal(precision, scale); });
      expect(")");
    }
  } else if (name.type == kVarchar) {
    accept("varying");
    name.length = next_is("(") ? parenthesized([&] { return integer(); }) : 0;
  } else if (name.type == kDouble && !accept("precision") && next_is("(")) {
    parenthesized([&] { return integer(); });
  } else if (name.type == kTimestamp && accept("without", "time")) {
    expect("zone");
  } else if (next_is("with") && next_is("time", 1)) {
    fail_unsupported(position(), "time zones");
  }
  return name;
}

ast::Expression Grammar::cast(ast::Expression input, Position where) {
  if (input.kind == ast::Kind::String && accept("interval")) {
    return interval_node(input.position, input.text, "");
  }
  ast::Expression node = syntax_node(ast::Kind::Cast, where, std::move(input));
  node.text = key();
  node.detail = type_name();
  return node;
}

std::optional<ast::Expression> Grammar::typed_literal() {
  const TokenKind second = peek(1).kind;
  if (next_is("interval") && (second == TokenKind::String || second == TokenKind::Number)) {
    return interval_literal();
  }
  if (peek().kind != TokenKind::Word ||
      !((second == TokenKind::String && next_is_name()) ||
        (next_is("double") && next_is("precision", 1)) ||
        (next_is("timestamp") && next_is("time", 2) && next_is("zone", 3)))) {
    return std::nullopt;
  }
  refuse("e", "escape strings");
  ast::Expression node = cast({}, position());
  const Position where = position();
  node.children[0] = literal_node(ast::Kind::String, where, string());
  return node;
}

// INTERVAL '1 year 2 days', or INTERVAL '90' DAY with an optional precision, which limits nothing.
ast::Expression Grammar::interval_literal() {
  advance();
  const Position where = position();
  const std::string text =
      peek().kind == TokenKind::String ? string() : std::string(advance().text);
  const std::string unit = is_interval_unit(key()) ? label().text : "";
  if (!unit.empty() && next_is("(")) {
    parenthesized([&] { return integer(); });
  }
  refuse("to", "ranges of interval fields");
  return interval_node(where, text, unit);
}

}  // namespace crosswind::sql
