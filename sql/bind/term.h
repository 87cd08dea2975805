// Arithmetic on expressions and integers, so that the binder's formulas read as formulas.
#pragma once

#include "sql/bind/operand.h"

namespace crosswind::sql {

struct Term {
  ExprPtr expr;

  Term(ExprPtr expression) : expr(std::move(expression)) {}
  Term(int64_t value) : expr(integer_constant(value)) {}
};

inline Term operator+(const Term& a, const Term& b) {
  return make_arithmetic(Arithmetic::Add, a.expr, b.expr);
}
inline Term operator-(const Term& a, const Term& b) {
  return make_arithmetic(Arithmetic::Subtract, a.expr, b.expr);
}
inline Term operator*(const Term& a, const Term& b) {
  return make_arithmetic(Arithmetic::Multiply, a.expr, b.expr);
}
inline Term operator/(const Term& a, const Term& b) {
  return make_arithmetic(Arithmetic::Divide, a.expr, b.expr);
}
inline Term operator%(const Term& a, const Term& b) {
  return make_arithmetic(Arithmetic::Modulo, a.expr, b.expr);
}

inline Term to(Type type, const Term& term) { return make_cast(term.expr, type); }

inline Term text(std::string value) { return make_constant(Value::text(std::move(value))); }

template <class... Terms>
Term call(std::string_view function, const Terms&... arguments) {
  return make_call(function, {Term(arguments).expr...});
}

}  // namespace crosswind::sql
