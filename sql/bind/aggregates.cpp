// The parts of an aggregate call, and the query whose groups it is about.
#include <algorithm>

#include "sql/bind/grouping.h"
#include "sql/bind/query_binder.h"

namespace crosswind::sql {
namespace {

// How far a scope had got at some point of binding.
struct Progress {
  Scope* scope;
  size_t uses;
  size_t aggregate_calls;
  size_t subqueries;

  bool advanced() const {
    return scope->uses.size() != uses || scope->aggregate_calls != aggregate_calls;
  }
};

// Of the scope and all around it.
std::vector<Progress> progress_of(Scope& scope) {
  std::vector<Progress> chain;
  for (Scope* link = &scope; link; link = link->outer) {
    chain.push_back({link, link->uses.size(), link->aggregate_calls, link->subqueries.size()});
  }
  return chain;
}

// A call is about the innermost query whose columns it reads, which need not be the one that it
// stands in: in `SELECT (SELECT max(t.a) FROM u) FROM t` it is t that is grouped.
size_t levels_to_owner(const std::vector<Progress>& chain) {
  const auto innermost = std::ranges::find_if(chain, &Progress::advanced);
  return innermost == chain.end() ? 0 : innermost - chain.begin();
}

bool is_within_group(const ast::Expression& call) {
  return call.options && call.options->within_group;
}

// count(*), and count((a, b)).
bool counts_rows(const ast::Expression& call) {
  return call.text == "count" &&
         (call.children[0].kind == ast::Kind::Row ||
          (call.children[0].kind == ast::Kind::Star && call.children[0].qualifier.empty()));
}

void check_form(const ast::Expression& call, const AggregateSignature& signature) {
  using enum AggregateSignature::Order;
  const bool within_group = is_within_group(call);
  if (signature.order == (within_group ? Inside : WithinGroup)) {
    fail_binding(call.position, "{} {} WITHIN GROUP (ORDER BY ...)", call.text,
                 within_group ? "takes no" : "needs");
  }
  if (within_group && call.options->order_by.size() != 1) {
    fail_binding(call.position, "the WITHIN GROUP of {} takes one key", call.text);
  }
  if (call.options && call.options->ignore_nulls) {
    fail_binding(call.position, "{} takes neither IGNORE NULLS nor RESPECT NULLS", call.text);
  }
  constexpr std::string_view kCounts[] = {"no argument", "one argument", "two arguments"};
  const size_t expected = within_group && signature.order == Either ? 0 : signature.arguments;
  if (call.children.size() != expected) {
    fail_binding(call.position, "{} takes {}", call.text, kCounts[expected]);
  }
}

// Every aggregate ignores the rows where its argument is NULL, and nothing may fail in those.
void apply_filter(AggregateCall& call) {
  for (WindowKeys::Order& key : call.order) {
    if (!key.expression->children.empty()) {
      key.expression = only_where(call.filter, key.expression);
    }
  }
  for (Operand& argument : call.arguments) {
    argument = {only_where(call.filter, argument.expr), argument.position};
  }
}

}  // namespace

ExprPtr QueryBinder::bind_aggregate(const ast::Expression& call, Scope& scope) {
  const std::vector<Progress> at_start = progress_of(scope);
  Windowing* const windowing = std::exchange(scope.windowing, nullptr);
  const std::string_view clause = std::exchange(scope.clause, "aggregate functions");
  const ExprPtr fraction = bind_fraction(call, scope);
  const std::vector<Progress> after_fraction = progress_of(scope);
  AggregateCall bound = bind_aggregate_call(call, scope);
  bound.fraction = fraction;
  scope.clause = clause;
  scope.windowing = windowing;

  const size_t level = levels_to_owner(at_start);
  Scope& owner = *at_start[level].scope;
  if (!owner.grouping) {
    fail_binding(call.position, "aggregate functions are not allowed in {}", owner.clause);
  }
  if (owner.aggregate_calls++ != at_start[level].aggregate_calls) {
    fail_binding(call.position, "aggregate function calls cannot be nested");
  }
  // What the fraction reads still has to be grouped.
  owner.uses.resize(after_fraction[level].uses);

  const auto first_subquery =
      scope.subqueries.begin() + static_cast<ptrdiff_t>(at_start[0].subqueries);
  if (&owner != &scope && first_subquery != scope.subqueries.end()) {
    fail_unsupported(call.position, "subqueries in an aggregate of an outer query");
  }
  std::move(first_subquery, scope.subqueries.end(),
            std::back_inserter(owner.grouping->subqueries()));
  scope.subqueries.resize(at_start[0].subqueries);
  return bound.over(*owner.grouping);
}

// Like an aggregate, it has a value only for a group.
ExprPtr QueryBinder::bind_grouping_call(const ast::Expression& call, Scope& scope) {
  constexpr size_t kBitsOfInteger = 31;
  check_argument_count(call, 1, kBitsOfInteger);
  const std::vector<Progress> chain = progress_of(scope);
  const Operands keys = bind_each(call.children, scope);
  const Progress& before = chain[levels_to_owner(chain)];
  Scope& owner = *before.scope;
  if (!owner.grouping) {
    fail_binding(call.position, "GROUPING is not allowed in {}", owner.clause);
  }
  ++owner.aggregate_calls;
  owner.uses.resize(before.uses);
  return owner.grouping->mask_of(keys);
}

// Null if the call has none.
ExprPtr QueryBinder::bind_fraction(const ast::Expression& call, Scope& scope) {
  if (!is_within_group(call) || call.children.empty()) {
    return nullptr;
  }
  const ExprPtr fraction = resolve(bind(call.children[0], scope), kDouble);
  if (!fraction->type.is_number()) {
    fail_binding(call.children[0].position, "expected a number, not {}",
                 fraction->type.to_string());
  }
  return make_cast(fraction, kDouble);
}

// All but the fraction.
AggregateCall QueryBinder::bind_aggregate_call(const ast::Expression& call, Scope& scope) {
  check_form(call, *find_aggregate(call.text));
  AggregateCall bound{call.text, call.distinct, is_within_group(call)};
  if (counts_rows(call)) {
    // A row is never NULL, so its fields matter only to DISTINCT.
    bound.arguments = bind_each(call.children[0].children, scope);
    bound.arguments.insert(bound.arguments.begin(),
                           {make_constant(Value::boolean(true)), call.position});
  } else if (!bound.within_group) {
    bound.arguments = bind_each(call.children, scope);
  }
  for (const auto& [syntax, descending, nulls_first] :
       call.options ? std::span(call.options->order_by) : std::span<ast::OrderItem>()) {
    const Operand key = bind(syntax, scope);
    const auto is_key = [&](const Operand& argument) { return same(argument.expr, key.expr); };
    if (bound.within_group) {
      bound.arguments = {key};
    } else if (call.distinct && std::ranges::none_of(bound.arguments, is_key)) {
      fail_binding(key.position, "with DISTINCT, an aggregate can order only by its arguments");
    }
    bound.order.push_back({key.expr, descending, nulls_first});
  }
  if (call.filter) {
    bound.filter = bind_condition(*call.filter, scope, "FILTER");
    apply_filter(bound);
  }
  return bound;
}

}  // namespace crosswind::sql
