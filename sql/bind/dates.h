// Interval arithmetic, EXTRACT and date_trunc, in terms of a few scalar functions.
//
// What PostgreSQL does on a TIMESTAMP is done on the DATE where that gives the same, and cast last.
#pragma once

#include "sql/bind/operand.h"

namespace crosswind::sql {

// Three whole numbers, each null if it is zero.
struct Interval {
  ExprPtr months;
  ExprPtr days;
  ExprPtr microseconds;

  static Interval of(const ast::Interval& literal);
  Interval negated() const;
  Interval plus(const Interval& other) const;
  Interval times(const ExprPtr& factor) const;
};

// A TIMESTAMP.
ExprPtr shifted(const Operand& moment, const Interval& interval);
// An exact number. `field` must be a constant such as 'year'.
ExprPtr field_of(const Operand& field, const Operand& moment);
// A TIMESTAMP.
ExprPtr truncated_to(const Operand& field, const Operand& moment);

}  // namespace crosswind::sql
