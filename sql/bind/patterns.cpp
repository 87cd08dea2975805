#include "sql/bind/patterns.h"

#include "expression/evaluate.h"
#include "functions/regex.h"
#include "sql/bind/macros.h"

namespace crosswind::sql {
namespace {

Operand number(int value) { return {integer_constant(value)}; }
Operand text(std::string value) { return {make_constant(Value::text(std::move(value)))}; }

// `defaults` are those of the last parameters, of which there are `count` in all.
Operands completed(Operands arguments, size_t count, const Operands& defaults) {
  const auto missing = static_cast<ptrdiff_t>(count - arguments.size());
  arguments.insert(arguments.end(), defaults.end() - missing, defaults.end());
  return arguments;
}

std::optional<std::string> constant_text(const Operand& operand) {
  const ExprPtr folded = fold_constants(operand.expr);
  if (folded->kind != ExprKind::Constant || folded->type != kVarchar ||
      folded->constant.is_null()) {
    return std::nullopt;
  }
  return folded->constant.as_text();
}

// The pattern is the second argument. At run time a fault in it could be neither named nor placed.
ExprPtr call_checked(std::string_view name, const Operands& arguments, size_t flags_at) {
  ExprPtr call = call_function(name, arguments);
  const std::optional<std::string> pattern = constant_text(arguments[1]);
  // While the flags are unknown, the pattern may be meant literally.
  const std::string flags = constant_text(arguments[flags_at]).value_or("q");
  if (flags.find('g') != std::string::npos && name != "regexp_replace") {
    fail_binding(arguments[flags_at].position, "only regexp_replace takes the flag g");
  }
  if (const std::string fault = regex::fault_of({pattern.value_or(""), flags}); !fault.empty()) {
    fail_binding(arguments[1].position, "invalid regular expression: {}", fault);
  }
  return call;
}

}  // namespace

// The functions escape with a backslash, so a pattern with another ESCAPE is rewritten.
ExprPtr match_pattern(std::string_view name, const Operands& arguments) {
  if (arguments.size() == 2) {
    return call_function(name, arguments);
  }
  const ExprPtr pattern = call_function("like_escape", {arguments[1], arguments[2]});
  return call_function(name, {arguments[0], {fold_constants(pattern)}});
}

ExprPtr similar_to(const Operands& arguments) {
  const Operands all = completed(arguments, 3, {text("\\")});
  return regexp_like(
      {all[0], {call_function("similar_to_escape", {all[1], all[2]}), all[1].position}});
}

ExprPtr regexp_like(const Operands& arguments) {
  return call_checked("regexp_like", completed(arguments, 3, {text("")}), 2);
}

ExprPtr regexp_count(const Operands& arguments) {
  return call_checked("regexp_count", completed(arguments, 4, {number(1), text("")}), 3);
}

ExprPtr regexp_instr(const Operands& arguments) {
  const Operands defaults = {number(1), number(1), number(0), text(""), number(0)};
  return call_checked("regexp_instr", completed(arguments, 7, defaults), 5);
}

// A function cannot give NULL, so regexp_instr says whether there is a match.
ExprPtr regexp_substr(const Operands& arguments) {
  Operands all = completed(arguments, 6, {number(1), number(1), text(""), number(0)});
  const ExprPtr match = call_checked("regexp_substr", all, 4);
  all.insert(all.begin() + 4, number(0));
  const ExprPtr found = make_compare(Comparison::Greater, regexp_instr(all), integer_constant(0));
  return make_case({found, match, null_constant(kVarchar)});
}

ExprPtr regexp_replace(const Operands& arguments) {
  return call_checked("regexp_replace", completed(arguments, 4, {text("")}), 3);
}

ExprPtr substring(const Operands& arguments) {
  if (arguments.size() == 3 || arguments[1].type() != kVarchar) {
    return call_function("substring", arguments);
  }
  return regexp_substr(completed(arguments, 6, {number(1), number(1), text(""), number(1)}));
}

}  // namespace crosswind::sql
