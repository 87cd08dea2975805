// Type names, casts, and the literals that begin with a type: DATE '...' and INTERVAL '...'.
#include <algorithm>
#include <cfloat>

#include "sql/parse/grammar.h"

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
    {"real", kReal},           {"float4", kReal},        {"date", kDate},
    {"timestamp", kTimestamp}, {"varchar", kVarchar},    {"text", kVarchar},
    {"char", kVarchar},        {"character", kVarchar},  {"time", kTime},
    {"interval", kInterval},
};

const TypeSpelling* find_type(std::string_view name) {
  const auto* found = std::ranges::find(kTypes, name, &TypeSpelling::name);
  return found == std::end(kTypes) ? nullptr : found;
}

// The fields that may follow an interval's text, in lower case. They may be plurals.
bool is_interval_field(std::string_view word) {
  constexpr std::string_view kFields[] = {"year",   "month",  "week",        "day",        "hour",
                                          "minute", "second", "millisecond", "microsecond"};
  word.remove_suffix(word.ends_with('s') ? 1 : 0);
  return std::ranges::count(kFields, word) > 0;
}

}  // namespace

ast::TypeName Grammar::type_name() {
  const Position where = position();
  const TypeSpelling* spelling = find_type(key());
  if (!spelling) {
    if (next_is_any({"timetz", "timestamptz", "bytea", "json", "jsonb", "uuid"})) {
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
    name.type = parenthesized([&] { return integer(); }) <= FLT_MANT_DIG ? kReal : kDouble;
  } else if ((name.type == kTimestamp || name.type == kTime) && accept("without", "time")) {
    expect("zone");
  } else if (next_is("with") && next_is("time", 1)) {
    fail_unsupported(position(), "time zones");
  }
  return name;
}

ast::Expression Grammar::cast(ast::Expression input, Position where) {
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
        (next_is_any({"timestamp", "time"}) && next_is("time", 2) && next_is("zone", 3)))) {
    return std::nullopt;
  }
  ast::Expression node = cast({}, position());
  const Position where = position();
  node.children[0] = literal_node(ast::Kind::String, where, string());
  return node;
}

// INTERVAL '1 year 2 days', INTERVAL '90' DAY or INTERVAL '1 2:03' DAY TO MINUTE. The last field is
// the unit of a bare number, and what is finer than it is dropped. A precision limits nothing.
ast::Expression Grammar::interval_literal() {
  ast::Expression node = cast({}, position());
  const Position where = position();
  std::string text = peek().kind == TokenKind::String ? string() : std::string(advance().text);
  const auto field = [&] {
    std::string name = is_interval_field(key()) ? label().text : "";
    if (!name.empty() && next_is("(")) {
      parenthesized([&] { return integer(); });
    }
    return name;
  };
  std::string unit = field();
  if (!unit.empty() && next_is("to") && is_interval_field(key(1))) {
    if (unit == "minute" && std::ranges::count(text, ':') == 1) {
      fail_unsupported(where, "intervals of the form 'MM:SS'");
    }
    advance();
    unit = field();
  }
  const bool is_number =
      text.find_first_not_of("0123456789. ", text.find_first_not_of("+- ")) == std::string::npos;
  const bool is_whole = is_number && text.find('.') == std::string::npos;
  text += is_number && !unit.empty() ? " " + unit : "";
  node.children[0] = literal_node(ast::Kind::String, where, text);
  constexpr std::string_view kDropping[] = {"year", "month", "day", "hour", "minute"};
  if (is_whole || std::ranges::count(kDropping, unit) == 0) {
    return node;
  }
  return call_node("date_trunc", where, literal_node(ast::Kind::String, where, unit),
                   std::move(node));
}

}  // namespace crosswind::sql
