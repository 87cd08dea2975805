// Calls: of an aggregate, a macro or a scalar function, looked up in that order. Also parameters.
#include <algorithm>
#include <cctype>

#include "functions/plugin_function.h"
#include "sql/bind/aggregate_call.h"
#include "sql/bind/macros.h"
#include "sql/bind/query_binder.h"

namespace crosswind::sql {
namespace {

// A function that only the formulas of aggregates call.
bool is_internal(std::string_view name) { return name.starts_with('$'); }

// A macro such as abs or greatest repeats its arguments, so nested calls grow exponentially. Only a
// subquery can stop that, and an expression that has one no longer matches a key of GROUP BY. So
// the first is put off for as long as can be.
bool is_bloated(const ExprPtr& expanded, const Operands& arguments, bool has_subquery) {
  constexpr size_t kMostNodes = 20'000;
  constexpr size_t kMostNodesWithSubquery = 200;
  size_t largest = 0;
  for (const Operand& argument : arguments) {
    largest = std::max(largest, argument.expr->nodes);
  }
  return largest > (has_subquery ? kMostNodesWithSubquery : kMostNodes) &&
         expanded->nodes >= 2 * largest;
}

size_t height_of(const Node& node) {
  size_t below = 0;
  for (const NodePtr& input : node.inputs) {
    below = std::max(below, height_of(*input));
  }
  return below + 1;
}

// (SELECT value). It takes in the scope's subqueries and uses of columns from the given ones on, so
// that a CASE around it protects them all. A tall one stays outside, since unnesting takes time
// quadratic in the depth.
ExprPtr as_subquery(const ExprPtr& value, std::string_view name, size_t first_subquery,
                    size_t first_use, Scope& scope, PlanBuilder& builder) {
  for (ColumnUse& use : std::span(scope.uses).subspan(first_use)) {
    use.in_subquery = true;
  }
  constexpr size_t kTall = 32;
  for (size_t i = first_subquery; i < scope.subqueries.size(); ++i) {
    if (height_of(*scope.subqueries[i].node) > kTall) {
      first_subquery = i + 1;
    }
  }
  const auto first_inner = std::stable_partition(
      scope.subqueries.begin() + static_cast<ptrdiff_t>(first_subquery), scope.subqueries.end(),
      [](const Subquery& subquery) { return subquery.stage == Subquery::Stage::Windows; });
  std::vector<Subquery> inner(first_inner, scope.subqueries.end());
  scope.subqueries.erase(first_inner, scope.subqueries.end());
  Projection row(builder, builder.join_all(builder.one_row(), inner));
  const ColumnRef column = row.add(value, name);
  scope.subqueries.push_back({Join{JoinKind::Single}, row.finish()});
  return make_column(column);
}

std::vector<std::string> callable_names(const BindContext& context) {
  std::vector<std::string> names = function_names();
  if (context.query != nullptr) {
    std::ranges::move(context.query->settings().choices(kPluginFunctions),
                      std::back_inserter(names));
  }
  return names;
}

}  // namespace

std::vector<std::string> function_names() {
  std::vector<std::string> names;
  for (const AggregateSignature& aggregate : aggregate_signatures()) {
    names.emplace_back(aggregate.name);
  }
  for (const Macro& macro : macros()) {
    names.emplace_back(macro.name);
  }
  for (const ScalarFunction& function : scalar_functions()) {
    names.emplace_back(function.name);
  }
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  std::erase(names, "similar");
  // Operators and internal functions start with a symbol.
  std::erase_if(names, [](const std::string& name) { return !std::isalpha(name[0]); });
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
  if (name == "grouping" && !call.distinct && !call.filter && !call.options) {
    return bind_grouping_call(call, scope);
  }
  if (find_aggregate(name)) {
    return bind_aggregate(call, scope);
  }
  const auto macro = std::ranges::find(macros(), name, &Macro::name);
  const Overloads overloads = context_.query != nullptr
                                  ? overloads_of(name, context_.query->settings())
                                  : overloads_of(name);
  if (macro == macros().end() && (is_internal(name) || overloads.empty())) {
    fail_binding(call.position, "function \"{}\" does not exist{}", name,
                 suggestion(name, callable_names(context_)));
  }
  if (call.distinct || call.filter) {
    fail_binding(call.position, "DISTINCT and FILTER need an aggregate function, and {} is none",
                 name);
  }
  if (call.options) {
    fail_binding(call.position, "{} takes no {}", name,
                 call.options->ignore_nulls ? "IGNORE NULLS or RESPECT NULLS" : "ORDER BY");
  }
  const size_t earlier_uses = scope.uses.size();
  const size_t earlier_subqueries = scope.subqueries.size();
  const Operands arguments = bind_each(call.children, scope);
  if (macro == macros().end()) {
    if (context_.readings && PluginFunction::of(overloads[0])) {
      context_.readings->calls_plugin = true;
    }
    return call_function(name, overloads, arguments);
  }
  check_argument_count(call, macro->min_arguments, macro->max_arguments);
  ExprPtr expanded = macro->expand(arguments);
  return is_bloated(expanded, arguments, scope.subqueries.size() > earlier_subqueries)
             ? as_subquery(expanded, name, earlier_subqueries, earlier_uses, scope, builder_)
             : expanded;
}

// Like a literal, a string or a NULL takes its type from where it stands.
Operand QueryBinder::bind_parameter(const ast::Expression& parameter) const {
  if (view_) {
    fail_binding(parameter.position, "a view cannot have parameters");
  }
  const size_t given = context_.parameters.size();
  const size_t number = std::stoul(parameter.text);
  if (number > given) {
    fail_binding(parameter.position, "parameter ${} has no value: {} {} given", number, given,
                 given == 1 ? "was" : "were");
  }
  const Value& value = context_.parameters[number - 1];
  if (context_.readings) {
    context_.readings->parameters.emplace(parameter.position, value);
  }
  return {value.is_null() ? null_constant(kVarchar) : make_constant(value), parameter.position,
          value.is_null() || value.type() == kVarchar};
}

}  // namespace crosswind::sql
