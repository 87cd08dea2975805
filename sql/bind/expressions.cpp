// Scalar expressions, other than calls and subqueries.
#include <algorithm>

#include "expression/evaluate.h"
#include "sql/bind/macros.h"
#include "sql/bind/query_binder.h"

namespace crosswind::sql {

using ast::Kind;

namespace {

bool is_plain_call(const ast::Expression& call, size_t arguments) {
  return call.children.size() == arguments && !call.over && !call.filter && !call.distinct;
}

}  // namespace

Operand QueryBinder::bind(const ast::Expression& expression, Scope& scope) {
  const Position position = expression.position;
  if (expression.kind == Kind::Parameter) {
    return bind_parameter(expression);
  }
  if (expression.kind == Kind::String) {
    return {make_constant(Value::text(expression.text)), position, true};
  }
  if (expression.kind == Kind::Null) {
    return {null_constant(kVarchar), position, true};
  }
  const Level level(*this, position);
  return {builder_.note_written(at(position, [&] { return bind_typed(expression, scope); })),
          position};
}

Operands QueryBinder::bind_each(std::span<const ast::Expression> expressions, Scope& scope) {
  Operands operands;
  operands.reserve(expressions.size());
  for (const ast::Expression& expression : expressions) {
    operands.push_back(bind(expression, scope));
  }
  return operands;
}

Operands QueryBinder::bind_row(const ast::Expression& expression, Scope& scope) {
  if (expression.kind == Kind::Subquery) {
    return bind_scalar_subquery(*expression.query, scope);
  }
  return expression.kind == Kind::Row ? bind_each(expression.children, scope)
                                      : Operands{bind(expression, scope)};
}

ExprPtr QueryBinder::bind_condition(const ast::Expression& condition, Scope& scope,
                                    std::string_view clause) {
  return as_condition(bind(condition, scope), clause);
}

ExprPtr QueryBinder::bind_typed(const ast::Expression& expression, Scope& scope) {
  switch (expression.kind) {
    case Kind::Column:
      return bind_name(expression, scope);
    case Kind::Number:
      return make_constant(number_literal(expression.text));
    case Kind::Boolean:
      return make_constant(Value::boolean(expression.text == "true"));
    case Kind::Cast:
      return cast(bind(expression.children[0], scope), std::get<ast::TypeName>(expression.detail));
    case Kind::Negate:
      return negate(resolve(bind(expression.children[0], scope), kInteger));
    case Kind::Arithmetic:
      return bind_arithmetic(expression, scope);
    case Kind::Case:
    case Kind::SimpleCase:
      return bind_case(expression, scope);
    case Kind::Call: {
      const int64_t now = started_.time_since_epoch() / std::chrono::microseconds(1);
      const auto read_clock = [&](const std::string& function) {
        const ExprPtr reading = clock_reading(function, now);
        if (reading && context_.readings) {
          context_.readings->clock.emplace(function, reading->constant);
        }
        return reading;
      };
      if (is_plain_call(expression, 1) && expression.text == "age") {
        return call_function("age",
                             {{read_clock("current_date")}, bind(expression.children[0], scope)});
      }
      const ExprPtr reading = is_plain_call(expression, 0) ? read_clock(expression.text) : nullptr;
      return reading ? reading : bind_call(expression, scope);
    }
    case Kind::Subquery: {
      const Operands row = bind_scalar_subquery(*expression.query, scope);
      if (row.size() != 1) {
        fail_binding(expression.position, "this subquery must have one column, not {}", row.size());
      }
      return row[0].expr;
    }
    case Kind::Star:
      fail_binding(expression.position, "* stands only alone in a select list, or in count(*)");
    case Kind::Row:
      fail_unsupported(expression.position, "rows outside comparisons");
    default:
      return bind_predicate(expression, scope);
  }
}

// A column goes before an alias. What an alias stands for is bound anew, as if it stood here.
ExprPtr QueryBinder::bind_name(const ast::Expression& name, Scope& scope) {
  const auto item = std::ranges::find(scope.aliases, name.text, &ast::SelectItem::alias);
  if (item == scope.aliases.end() || !name.qualifier.empty() ||
      scope.find("", name.text, name.position)) {
    return make_column(scope.resolve(name, builder_));
  }
  const auto aliases = std::exchange(scope.aliases, {});
  if (std::ranges::count(aliases, name.text, &ast::SelectItem::alias) > 1) {
    fail_binding(name.position, "\"{}\" is ambiguous: the select list has it twice", name.text);
  }
  ExprPtr value = bind(item->expression, scope).expr;
  scope.aliases = aliases;
  return value;
}

ExprPtr QueryBinder::bind_predicate(const ast::Expression& predicate, Scope& scope) {
  const std::vector<ast::Expression>& children = predicate.children;
  switch (predicate.kind) {
    case Kind::And:
    case Kind::Or: {
      ExprList terms;
      for (const ast::Expression& child : children) {
        terms.push_back(bind_condition(child, scope, predicate.kind == Kind::And ? "AND" : "OR"));
      }
      return predicate.kind == Kind::And ? make_and(std::move(terms)) : make_or(std::move(terms));
    }
    case Kind::Not:
      return make_not(bind_condition(children[0], scope, "NOT"));
    case Kind::IsNull:
      return make_is_null(bind(children[0], scope).expr);
    case Kind::IsTrue:
      return make_coalesce(
          {bind_condition(children[0], scope, "IS TRUE"), make_constant(Value::boolean(false))});
    case Kind::Compare: {
      const Operands left = bind_row(children[0], scope);
      return compare_rows(std::get<Comparison>(predicate.detail), left,
                          bind_row(children[1], scope));
    }
    case Kind::Between: {
      const Operands value = bind_row(children[0], scope);
      return make_and({compare_rows(Comparison::GreaterEqual, value, bind_row(children[1], scope)),
                       compare_rows(Comparison::LessEqual, value, bind_row(children[2], scope))});
    }
    case Kind::InList:
      return bind_in_list(predicate, scope);
    default:
      return bind_marked_subquery(predicate, scope);
  }
}

ExprPtr QueryBinder::bind_arithmetic(const ast::Expression& arithmetic, Scope& scope) {
  const Operand left = bind(arithmetic.children[0], scope);
  return compute(std::get<Arithmetic>(arithmetic.detail), left,
                 bind(arithmetic.children[1], scope));
}

ExprPtr QueryBinder::bind_in_list(const ast::Expression& in, Scope& scope) {
  if (in.children[0].kind != Kind::Row) {
    ExprList list = resolve_together(bind_each(in.children, scope), "IN");
    const Type type = list.front()->type;
    const bool alike =
        std::ranges::all_of(list, [&](const ExprPtr& item) { return item->type == type; });
    for (ExprPtr& item : list) {
      if (alike) {
        item = comparable(item);
      } else if (type == kReal && list.size() > 2 && item->type.is_exact_number()) {
        // Unlike `=`, a list of several has a common type in PostgreSQL.
        item = fold_constants(make_cast(item, kReal));
      }
    }
    ExprPtr value = std::move(list.front());
    list.erase(list.begin());
    return make_in(std::move(value), std::move(list));
  }
  const Operands row = bind_row(in.children[0], scope);
  ExprList matches;
  for (const ast::Expression& other : std::span(in.children).subspan(1)) {
    matches.push_back(compare_rows(Comparison::Equal, row, bind_row(other, scope)));
  }
  return make_or(std::move(matches));
}

ExprPtr QueryBinder::bind_case(const ast::Expression& expression, Scope& scope) {
  const Operands parts = bind_each(expression.children, scope);
  const bool simple = expression.kind == Kind::SimpleCase;
  ExprList conditions;
  Operands results;
  for (size_t i = simple ? 1 : 0; i + 1 < parts.size(); i += 2) {
    conditions.push_back(simple ? compare(Comparison::Equal, parts[0], parts[i])
                                : as_condition(parts[i], "WHEN"));
    results.push_back(parts[i + 1]);
  }
  results.push_back(parts.back());
  ExprList branches;
  for (size_t i = 0; const ExprPtr& result : resolve_together(results, "CASE")) {
    if (i < conditions.size()) {
      branches.push_back(conditions[i++]);
    }
    branches.push_back(result);
  }
  return make_case(std::move(branches));
}

}  // namespace crosswind::sql
