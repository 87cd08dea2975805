// Bound expressions that may still lack a type, and the rules by which they get one.
//
// As in PostgreSQL, a string literal or NULL takes its type from where it stands: in
// `day < '2020-01-01'` the literal is a DATE. Where nothing decides, it is a VARCHAR.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "catalog/table.h"
#include "sql/ast.h"

namespace crosswind::sql {

struct Operand {
  ExprPtr expr;
  Position position = 0;
  bool untyped = false;  // Then `expr` is a VARCHAR constant.

  Type type() const { return expr->type; }
};

using Operands = std::vector<Operand>;

ExprPtr integer_constant(int64_t value);
ExprPtr null_constant(Type type);
// The narrowest of INTEGER, BIGINT and DECIMAL that holds the number, or else a DOUBLE.
Value number_literal(std::string_view text);

// An untyped operand as a constant of the type; any other as it is. A DECIMAL keeps its own digits.
ExprPtr resolve(const Operand& operand, Type type);
// Resolves the operands to the type that they have in common. `clause` is for messages.
ExprList resolve_together(std::span<const Operand> operands, std::string_view clause);
// Also casts them all to that type.
ExprList cast_together(std::span<const Operand> operands, std::string_view clause);

ExprPtr as_condition(const Operand& operand, std::string_view clause);
// Casts as INSERT does.
ExprPtr as_value_of(const Operand& operand, const ColumnDefinition& column);
ExprPtr cast(const Operand& operand, const ast::TypeName& name);

// What stands for a value in comparisons: the length of an INTERVAL, and anything else itself.
ExprPtr comparable(const ExprPtr& value);
ExprPtr compare(Comparison comparison, const Operand& left, const Operand& right);
// Rows are ordered by their first difference.
ExprPtr compare_rows(Comparison comparison, const Operands& left, const Operands& right);
ExprPtr compute(Arithmetic arithmetic, const Operand& left, const Operand& right);
ExprPtr negate(const ExprPtr& value);

}  // namespace crosswind::sql
