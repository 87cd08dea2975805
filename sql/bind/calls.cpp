// Calls: of an aggregate, a macro or a scalar function, looked up in that order.
#include <algorithm>

#include "functions/scalar_function.h"
#include "sql/bind/grouping.h"
#include "sql/bind/macros.h"
#include "sql/bind/query_binder.h"

namespace crosswind::sql {
namespace {

// How far a scope had got before the argument of an aggregate was bound.
struct Progress {
  Scope* scope;
  size_t uses;
  size_t aggregate_calls;
  size_t subqueries;

  bool advanced() const {
    return scope->uses.size() != uses || scope->aggregate_calls != aggregate_calls;
  }
};

// Whether DISTINCT over `derived` drops the same rows as over `argument`.
bool keeps_distinctness(const ExprPtr& derived, const ExprPtr& argument) {
  return same(derived, argument) ||
         (derived->kind == ExprKind::Cast && same(derived->children[0], argument));
}

// A function that only the formulas of aggregates call.
bool is_internal(std::string_view name) { return name.starts_with('$'); }

}  // namespace

std::vector<std::string> function_names() {
  std::vector<std::string> names;
  for (const AggregateFunction& function : aggregate_functions()) {
    names.emplace_back(function.name);
  }
  for (const Macro& macro : macros()) {
    names.emplace_back(macro.name);
  }
  for (const ScalarFunction& function : scalar_functions()) {
    names.emplace_back(function.name);
  }
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  std::erase(names, "||");
  std::erase(names, "similar");
  std::erase_if(names, is_internal);
  return names;
}

void check_argument_count(const ast::Expression& call, size_t least, size_t most) {
  if (call.children.size() < least || call.children.size() > most) {
    const bool too_few = call.children.size() < least;
    fail_binding(call.position, "too {} arguments: {} takes at {} {}", too_few ? "few" : "many",
                 call.text, too_few ? "least" : "most", too_few ? least : most);
  }
}

ExprPtr QueryBinder::bind_call(const ast::Expression& call, Scope& scope) {
  const std::string_view name = call.text;
  if (call.over) {
    return bind_window_call(call, scope);
  }
  if (is_window_function(name)) {
    fail_binding(call.position, "the window function {} needs an OVER clause", name);
  }
  if (name == "grouping" && !call.distinct && !call.filter) {
    return bind_grouping_call(call, scope);
  }
  const auto& aggregates = aggregate_functions();
  if (const auto found = std::ranges::find(aggregates, name, &AggregateFunction::name);
      found != aggregates.end()) {
    return bind_aggregate(call, *found, scope);
  }
  const auto macro = std::ranges::find(macros(), name, &Macro::name);
  if (macro == macros().end() &&
      (is_internal(name) ||
       std::ranges::count(scalar_functions(), name, &ScalarFunction::name) == 0)) {
    fail_binding(call.position, "function \"{}\" does not exist{}", name,
                 suggestion(name, function_names()));
  }
  if (call.distinct || call.filter) {
    fail_binding(call.position, "DISTINCT and FILTER need an aggregate function, and {} is none",
                 name);
  }
  const Operands arguments = bind_each(call.children, scope);
  if (macro == macros().end()) {
    return call_function(name, arguments);
  }
  check_argument_count(call, macro->min_arguments, macro->max_arguments);
  return macro->expand(arguments);
}

// Like a literal, a string or a NULL takes its type from where it stands.
Operand QueryBinder::bind_parameter(const ast::Expression& parameter) const {
  const size_t given = context_.parameters.size();
  const size_t number = std::stoul(parameter.text);
  if (number > given) {
    fail_binding(parameter.position, "parameter ${} has no value: {} {} given", number, given,
                 given == 1 ? "was" : "were");
  }
  const Value& value = context_.parameters[number - 1];
  return {value.is_null() ? null_constant(kVarchar) : make_constant(value), parameter.position,
          value.is_null() || value.type() == kVarchar};
}

// A call aggregates the innermost query whose columns it reads, which need not be the one that it
// stands in: in `SELECT (SELECT max(t.a) FROM u) FROM t` it is t that is grouped.
ExprPtr QueryBinder::bind_aggregate(const ast::Expression& call, const AggregateFunction& function,
                                    Scope& scope) {
  std::vector<Progress> chain;
  for (Scope* link = &scope; link; link = link->outer) {
    chain.push_back({link, link->uses.size(), link->aggregate_calls, link->subqueries.size()});
  }
  Windowing* const windowing = std::exchange(scope.windowing, nullptr);
  const std::string_view clause = std::exchange(scope.clause, "aggregate functions");
  const ExprList arguments = bind_aggregate_arguments(call, function, scope);
  scope.clause = clause;
  scope.windowing = windowing;
  const auto innermost = std::ranges::find_if(chain, &Progress::advanced);
  const Progress& before = innermost == chain.end() ? chain[0] : *innermost;
  Scope& owner = *before.scope;
  if (!owner.grouping) {
    fail_binding(call.position, "aggregate functions are not allowed in {}", owner.clause);
  }
  if (owner.aggregate_calls++ != before.aggregate_calls) {
    fail_binding(call.position, "aggregate function calls cannot be nested");
  }
  owner.uses.resize(before.uses);

  const auto first_subquery =
      scope.subqueries.begin() + static_cast<ptrdiff_t>(chain[0].subqueries);
  if (&owner != &scope && first_subquery != scope.subqueries.end()) {
    fail_unsupported(call.position, "subqueries in an aggregate of an outer query");
  }
  std::move(first_subquery, scope.subqueries.end(),
            std::back_inserter(owner.grouping->subqueries()));
  scope.subqueries.resize(chain[0].subqueries);

  return function.formula(arguments, [&](Accumulator accumulator, ExprPtr input) {
    const bool distinct = call.distinct && heeds_duplicates(accumulator);
    if (distinct && (arguments.size() > 1 || !keeps_distinctness(input, arguments[0]))) {
      fail_unsupported(call.position, fmt::format("DISTINCT arguments of {}", function.name));
    }
    return owner.grouping->accumulate(accumulator, std::move(input), distinct);
  });
}

// Like an aggregate, it has a value only for a group.
ExprPtr QueryBinder::bind_grouping_call(const ast::Expression& call, Scope& scope) {
  constexpr size_t kBitsOfInteger = 31;
  if (!scope.grouping) {
    fail_binding(call.position, "GROUPING is not allowed in {}", scope.clause);
  }
  check_argument_count(call, 1, kBitsOfInteger);
  ++scope.aggregate_calls;
  return scope.grouping->mask_of(bind_each(call.children, scope));
}

ExprList QueryBinder::bind_aggregate_arguments(const ast::Expression& call,
                                               const AggregateFunction& function, Scope& scope) {
  if (call.children.size() != function.arguments) {
    fail_binding(call.position, "{} takes {}", call.text,
                 function.arguments == 1 ? "one argument" : "two arguments");
  }
  ExprList arguments;
  for (const ast::Expression& child : call.children) {
    const bool counts_rows =
        call.text == "count" && child.kind == ast::Kind::Star && child.qualifier.empty();
    arguments.push_back(counts_rows ? make_constant(Value::boolean(true))
                                    : bind(child, scope).expr);
  }
  if (call.filter) {
    // Every aggregate ignores the rows where an argument is NULL.
    const ExprPtr filter = bind_condition(*call.filter, scope, "FILTER");
    for (ExprPtr& argument : arguments) {
      argument = make_case({filter, argument, null_constant(argument->type)});
    }
  }
  return arguments;
}

}  // namespace crosswind::sql
