#include "sql/bind/text_macros.h"

#include "core/scanning.h"
#include "expression/evaluate.h"
#include "sql/bind/macros.h"
#include "sql/bind/patterns.h"
#include "sql/bind/term.h"
#include "sql/lexer.h"

namespace crosswind::sql {
namespace {

using namespace scanning;

Term joined(const Term& a, const Term& b) { return call("concat_two", a, b); }
Term doubled(const Term& value, const std::string& letter) {
  return call("replace", value, text(letter), text(letter + letter));
}
Term quoted(const Term& value, const std::string& quote) {
  return joined(text(quote), joined(doubled(value, quote), text(quote)));
}

// Takes what follows a % off the front of the format. `next` is the argument whose turn it is.
Term take_field(std::string_view& format, const Operands& arguments, size_t& next) {
  constexpr size_t kMostDigits = 8;
  if (take(format, '%')) {
    return text("%");
  }
  int number = 0;
  if (std::string_view rest = format;
      take_number(rest, 1, kMostDigits, number) && take(rest, '$')) {
    format = rest;
    next = number;
  }
  const bool to_the_left = take(format, '-');
  int width = 0;
  const bool has_width = !format.empty() && is_digit(format[0]);
  if ((has_width && !take_number(format, 1, kMostDigits, width)) ||
      format.find_first_of("sIL") != 0) {
    fail_binding(arguments[0].position, "a field of format must be %s, %I, %L or %%");
  }
  if (next == 0 || next >= arguments.size()) {
    fail_binding(arguments[0].position, "format has no argument {}", next);
  }
  const Operands value = {{make_cast(arguments[next++].expr, kVarchar)}};
  const Term field = format[0] == 's'   ? concatenate_skipping_nulls(value)
                     : format[0] == 'I' ? quote_ident(value)
                                        : quote_nullable(value);
  format.remove_prefix(1);
  if (!has_width) {
    return field;
  }
  const Term padding = call("repeat", text(" "), width - call("length", field));
  return to_the_left ? joined(field, padding) : joined(padding, field);
}

}  // namespace

ExprPtr concatenate(const Operands& arguments) {
  if (arguments[0].type() != kVarchar && arguments[1].type() != kVarchar) {
    throw Error(ErrorKind::Binding, "|| needs a VARCHAR on one side, not {} and {}",
                arguments[0].type().to_string(), arguments[1].type().to_string());
  }
  return make_call("concat_two", {make_cast(arguments[0].expr, kVarchar),
                                  make_cast(arguments[1].expr, kVarchar)});
}

ExprPtr concatenate_skipping_nulls(const Operands& arguments) {
  ExprPtr text;
  for (const Operand& argument : arguments) {
    const ExprPtr piece =
        make_coalesce({make_cast(argument.expr, kVarchar), make_constant(Value::text(""))});
    text = text ? make_call("concat_two", {text, piece}) : piece;
  }
  return text;
}

// Each piece that is not NULL gets the separator in front, and then the first one loses it.
ExprPtr concatenate_with_separator(const Operands& arguments) {
  const ExprPtr separator = resolve(arguments[0], kVarchar);
  Operands pieces;
  for (const Operand& argument : std::span(arguments).subspan(1)) {
    pieces.push_back({make_call("concat_two", {separator, make_cast(argument.expr, kVarchar)})});
  }
  const ExprPtr start =
      make_arithmetic(Arithmetic::Add, make_call("length", {separator}), integer_constant(1));
  return make_call("substring", {concatenate_skipping_nulls(pieces), start});
}

ExprPtr bit_length(const Operands& arguments) {
  return make_arithmetic(Arithmetic::Multiply, call_function("octet_length", arguments),
                         integer_constant(8));
}

ExprPtr quote_ident(const Operands& arguments) {
  const ExprPtr& name = arguments[0].expr;
  const ExprPtr simple = regexp_like({arguments[0], {text("^[a-z_][a-z0-9_]*$").expr}});
  ExprList reserved;
  for (const std::string_view word : reserved_words()) {
    reserved.push_back(text(std::string(word)).expr);
  }
  return make_case({make_and({simple, make_not(make_in(name, std::move(reserved)))}), name,
                    quoted(name, "\"").expr});
}

ExprPtr quote_literal(const Operands& arguments) {
  const Term value = to(kVarchar, arguments[0].expr);
  const ExprPtr has_backslash = to(kBoolean, call("strpos", value, text("\\"))).expr;
  return make_case({has_backslash, joined(text("E"), quoted(doubled(value, "\\"), "'")).expr,
                    quoted(value, "'").expr});
}

ExprPtr quote_nullable(const Operands& arguments) {
  return make_coalesce({quote_literal(arguments), text("NULL").expr});
}

ExprPtr format(const Operands& arguments) {
  const ExprPtr pattern = fold_constants(arguments[0].expr);
  if (pattern->kind != ExprKind::Constant || pattern->type != kVarchar) {
    fail_binding(arguments[0].position, "the format must be a constant such as '%s of %s'");
  }
  if (pattern->constant.is_null()) {
    return pattern;
  }
  std::string_view rest = pattern->constant.as_text();
  const auto take_plain = [&] {
    const std::string_view plain = rest.substr(0, rest.find('%'));
    rest.remove_prefix(plain.size());
    return text(std::string(plain));
  };
  Term result = take_plain();
  for (size_t next = 1; take(rest, '%');) {
    result = joined(result, take_field(rest, arguments, next));
    result = joined(result, take_plain());
  }
  return result.expr;
}

}  // namespace crosswind::sql
