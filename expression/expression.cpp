// Building expressions: the rules of typing.
#include "expression/expression.h"

#include <algorithm>

#include "core/calendar.h"
#include "core/error.h"
#include "core/hash.h"
#include "expression/call.h"
#include "functions/plugin_function.h"

namespace crosswind {
namespace {

// Shared parts can make a tree exponentially larger than its text.
constexpr size_t kMaxNodes = 1'000'000;
// All that walks a tree recurses.
constexpr size_t kMaxHeight = 10'000;

ExprPtr finish(Expr expr) {
  expr.hash = hash_combine(static_cast<uint64_t>(expr.kind) << 16 |
                               static_cast<uint64_t>(expr.comparison) << 8 |
                               static_cast<uint64_t>(expr.arithmetic),
                           expr.kind == ExprKind::Constant ? expr.constant.hash() : expr.column);
  for (const ExprPtr& child : expr.children) {
    expr.hash = hash_combine(expr.hash, child->hash);
    expr.nodes += child->nodes;
    expr.height = std::max(expr.height, child->height + 1);
  }
  if (expr.nodes > kMaxNodes || expr.height > kMaxHeight) {
    throw Error(ErrorKind::Unsupported, "an expression may have at most {} parts, in {} levels",
                kMaxNodes, kMaxHeight);
  }
  if (const PluginFunction* plugin = PluginFunction::of(expr.function)) {
    const auto held = std::make_shared<std::pair<Expr, std::shared_ptr<const PluginFunction>>>(
        std::move(expr), plugin->shared_from_this());
    return {held, &held->first};
  }
  return std::make_shared<const Expr>(std::move(expr));
}

// The digits before the point that an exact number may need.
int whole_digits(Type type) {
  switch (type.id) {
    case TypeId::SmallInt:
      return 5;
    case TypeId::Integer:
      return 10;
    case TypeId::BigInt:
      return 19;
    default:
      return type.precision - type.scale;
  }
}

Type decimal_for(int whole, int scale) {
  return Type::decimal(std::min(whole + scale, kMaxDecimalDigits), scale);
}

Type require_common_type(Type a, Type b, std::string_view purpose) {
  if (const std::optional<Type> common = common_type(a, b)) {
    return *common;
  }
  throw Error(ErrorKind::Binding, "cannot {} {} and {}", purpose, a.to_string(), b.to_string());
}

ExprPtr require_boolean(ExprPtr expr, std::string_view user) {
  if (expr->type != kBoolean) {
    throw Error(ErrorKind::Binding, "{} takes a BOOLEAN, not {}", user, expr->type.to_string());
  }
  return expr;
}

// Casts the expressions to their common type, and gives it.
Type unify(const std::vector<ExprPtr*>& exprs, std::string_view purpose) {
  Type type = (*exprs.front())->type;
  for (const ExprPtr* expr : exprs) {
    type = require_common_type(type, (*expr)->type, purpose);
  }
  for (ExprPtr* expr : exprs) {
    *expr = make_cast(*expr, type);
  }
  return type;
}

// The DATE that a TIMESTAMP stands for, if it is a cast date or a constant at midnight.
ExprPtr as_date(const ExprPtr& timestamp) {
  if (timestamp->kind == ExprKind::Cast && timestamp->children[0]->type == kDate) {
    return timestamp->children[0];
  }
  const Value& value = timestamp->constant;
  if (timestamp->kind == ExprKind::Constant && !value.is_null() &&
      value.as_integer() % kMicrosPerDay == 0) {
    return make_constant(Value::of(kDate, value.as_integer() / kMicrosPerDay));
  }
  return nullptr;
}

// A REAL that meets another type in an operator is computed as a DOUBLE, as in PostgreSQL.
Type operating_type(Type common, Type left, Type right) {
  return common == kReal && left != right ? kDouble : common;
}

std::optional<Type> date_arithmetic_type(Arithmetic arithmetic, Type left, Type right) {
  const bool adds = arithmetic == Arithmetic::Add;
  const bool subtracts = arithmetic == Arithmetic::Subtract;
  if (((adds || subtracts) && left == kDate && right.is_integer()) ||
      (adds && left.is_integer() && right == kDate)) {
    return kDate;
  }
  return subtracts && left == kDate && right == kDate ? std::optional(kInteger) : std::nullopt;
}

Type arithmetic_type(Arithmetic arithmetic, Type left, Type right) {
  if (const std::optional<Type> type = date_arithmetic_type(arithmetic, left, right)) {
    return *type;
  }
  if (!left.is_number() || !right.is_number()) {
    constexpr const char* kVerbs[] = {"add", "subtract", "multiply", "divide",
                                      "take the modulo of"};
    throw Error(ErrorKind::Binding, "cannot {} {} and {}", kVerbs[static_cast<int>(arithmetic)],
                left.to_string(), right.to_string());
  }
  const Type common = operating_type(*common_type(left, right), left, right);
  if (common.id != TypeId::Decimal || arithmetic == Arithmetic::Modulo) {
    return common;
  }
  if (arithmetic == Arithmetic::Divide) {
    return kDouble;
  }
  if (arithmetic != Arithmetic::Multiply) {
    return decimal_for(std::max(whole_digits(left), whole_digits(right)) + 1, common.scale);
  }
  if (left.scale + right.scale > kMaxDecimalDigits) {
    throw Error(ErrorKind::Binding, "the product of {} and {} has over {} digits after the point",
                left.to_string(), right.to_string(), kMaxDecimalDigits);
  }
  return decimal_for(whole_digits(left) + whole_digits(right), left.scale + right.scale);
}

ExprPtr make_connective(ExprKind kind, ExprList terms) {
  ExprList flat;
  for (ExprPtr& term : terms) {
    if (term->kind == kind) {
      flat.insert(flat.end(), term->children.begin(), term->children.end());
    } else {
      flat.push_back(require_boolean(std::move(term), kind == ExprKind::And ? "AND" : "OR"));
    }
  }
  if (flat.size() < 2) {
    return flat.empty() ? make_constant(Value::boolean(kind == ExprKind::And)) : flat.front();
  }
  return finish({kind, kBoolean, std::move(flat)});
}

}  // namespace

std::optional<Type> common_type(Type a, Type b) {
  if (a == b) {
    return a;
  }
  if (a.is_temporal() && b.is_temporal()) {
    return kTimestamp;
  }
  if (!a.is_number() || !b.is_number()) {
    return std::nullopt;
  }
  if (a.is_float() || b.is_float()) {
    return a == kDouble || b == kDouble ? kDouble : kReal;
  }
  if (a.is_integer() && b.is_integer()) {
    return a.id > b.id ? a : b;
  }
  return decimal_for(std::max(whole_digits(a), whole_digits(b)), std::max(a.scale, b.scale));
}

bool casts_implicitly(Type from, Type to) { return common_type(from, to) == to; }

ExprPtr make_column(ColumnRef column) {
  return finish({.kind = ExprKind::Column, .type = column.type, .column = column.id});
}

ExprPtr make_constant(Value value) {
  return finish({.kind = ExprKind::Constant, .type = value.type(), .constant = std::move(value)});
}

ExprPtr make_cast(ExprPtr input, Type type) {
  const Type from = input->type;
  if (from == type) {
    return input;
  }
  if ((type == kTime && (from == kTimestamp || from == kInterval)) ||
      (type == kInterval && from == kTime)) {
    return make_call(type == kTime ? "$time" : "$interval", {std::move(input)});
  }
  const bool possible = common_type(from, type) || from == kVarchar || type == kVarchar ||
                        (from == kBoolean && type.is_integer()) ||
                        (from.is_integer() && type == kBoolean);
  if (!possible) {
    throw Error(ErrorKind::Binding, "cannot cast {} to {}", from.to_string(), type.to_string());
  }
  return finish({ExprKind::Cast, type, {std::move(input)}});
}

ExprPtr make_compare(Comparison comparison, ExprPtr left, ExprPtr right) {
  if (!left->type.is_exact_number() || !right->type.is_exact_number()) {
    const Type common = require_common_type(left->type, right->type, "compare");
    const Type type = operating_type(common, left->type, right->type);
    left = make_cast(left, type);
    right = make_cast(right, type);
    // Dates compare as dates where they can, so that a scan sees the bare column.
    if (type == kTimestamp && as_date(left) && as_date(right)) {
      return make_compare(comparison, as_date(left), as_date(right));
    }
  }
  return finish({.kind = ExprKind::Compare,
                 .type = kBoolean,
                 .children = {std::move(left), std::move(right)},
                 .comparison = comparison});
}

ExprPtr make_arithmetic(Arithmetic arithmetic, ExprPtr left, ExprPtr right) {
  const Type type = arithmetic_type(arithmetic, left->type, right->type);
  if (type == kDouble) {
    left = make_cast(left, kDouble);
    right = make_cast(right, kDouble);
  }
  return finish({.kind = ExprKind::Arithmetic,
                 .type = type,
                 .children = {std::move(left), std::move(right)},
                 .arithmetic = arithmetic});
}

ExprPtr make_and(ExprList terms) { return make_connective(ExprKind::And, std::move(terms)); }
ExprPtr make_or(ExprList terms) { return make_connective(ExprKind::Or, std::move(terms)); }

ExprPtr make_not(ExprPtr input) {
  return finish({ExprKind::Not, kBoolean, {require_boolean(std::move(input), "NOT")}});
}

ExprPtr make_is_null(ExprPtr input) {
  return finish({ExprKind::IsNull, kBoolean, {std::move(input)}});
}

ExprPtr make_case(ExprList whens_thens_and_else) {
  ExprList& parts = whens_thens_and_else;
  std::vector<ExprPtr*> results;
  for (size_t i = 0; i + 1 < parts.size(); i += 2) {
    require_boolean(parts[i], "WHEN");
    results.push_back(&parts[i + 1]);
  }
  results.push_back(&parts.back());
  const Type type = unify(results, "choose between");
  return finish({ExprKind::Case, type, std::move(parts)});
}

ExprPtr make_coalesce(ExprList inputs) {
  std::vector<ExprPtr*> results;
  for (ExprPtr& input : inputs) {
    results.push_back(&input);
  }
  const Type type = unify(results, "choose between");
  return finish({ExprKind::Coalesce, type, std::move(inputs)});
}

ExprPtr make_in(ExprPtr value, ExprList list) {
  const bool plain = std::ranges::all_of(list, [&](const ExprPtr& item) {
    return item->kind == ExprKind::Constant &&
           (item->type == value->type ||
            (item->type.is_exact_number() && value->type.is_exact_number()));
  });
  if (plain && !list.empty()) {
    list.insert(list.begin(), std::move(value));
    return finish({ExprKind::In, kBoolean, std::move(list)});
  }
  for (ExprPtr& item : list) {
    item = make_compare(Comparison::Equal, value, item);
  }
  return make_or(std::move(list));
}

ExprPtr make_call(const ScalarFunction& function, ExprList arguments) {
  return finish({.kind = ExprKind::Call,
                 .type = function.result,
                 .children = std::move(arguments),
                 .function = &function});
}

ExprPtr make_bucket(const ExprList& keys, uint32_t buckets) {
  const ExprPtr zero = make_constant(Value::of(kBigInt, 0));
  ExprPtr hash = zero;
  for (const ExprPtr& key : keys) {
    // No cast is wanted, so the overload goes by the physical type.
    const auto fits = [&](const ScalarFunction& function) {
      return function.name == "#hash" && function.parameters[0].physical() == key->type.physical();
    };
    const ExprPtr own = make_call(*std::ranges::find_if(scalar_functions(), fits), {key});
    hash = make_call("#combine", {hash, make_coalesce({own, zero})});
  }
  return make_call("#bucket", {hash, make_constant(Value::of(kInteger, buckets))});
}

ExprPtr with_children(const ExprPtr& expr, ExprList children) {
  if (children == expr->children) {
    return expr;
  }
  switch (expr->kind) {
    case ExprKind::Compare:
      return make_compare(expr->comparison, children[0], children[1]);
    case ExprKind::And:
    case ExprKind::Or:
      return make_connective(expr->kind, std::move(children));
    default:
      return finish({expr->kind, expr->type, std::move(children), expr->column, expr->constant,
                     expr->comparison, expr->arithmetic, expr->function});
  }
}

}  // namespace crosswind
