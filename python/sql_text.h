// Expressions as SQL that a plug-in can run. A plan's own text is not: it has like(a, b), $add(a,
// b) and floats that would be read as decimals.
#pragma once

#include <map>
#include <string>

#include "expression/expression.h"

namespace crosswind {

// In quotes only if it must be.
std::string identifier(const std::string& name);

class SqlText {
 public:
  // Each column must be named before an expression reads it.
  void name(ColumnId column, std::string text) { names_[column] = std::move(text); }
  std::string of(const ExprPtr& expr);

 private:
  ExprPtr with_stand_ins(const ExprPtr& expr);
  ExprPtr stand_in(std::string text, Type type);

  std::map<ColumnId, std::string> names_;
  ColumnId next_stand_in_ = UINT32_MAX;
};

}  // namespace crosswind
