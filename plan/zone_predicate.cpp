#include "plan/zone_predicate.h"

#include <algorithm>

#include "expression/evaluate.h"
#include "functions/scalar_function.h"
#include "plan/monotone.h"

namespace crosswind {
namespace {

bool is_value(const ExprPtr& expr) {
  return expr->kind == ExprKind::Constant && !expr->constant.is_null();
}

// The least key that is not below the constant, and the greatest that is not above it.
std::optional<Range> keys_around(const Value& constant, Type operand, const ZoneMap* column) {
  if (operand.stored_as_integer()) {
    return constant.at_scale(operand.scale);
  }
  if (column == nullptr) {
    return std::nullopt;
  }
  const Int128 key = operand == kVarchar ? column->key_of(constant.as_text())
                                         : ZoneMap::key_of(constant.as_double());
  return Range{key, key};
}

}  // namespace

ZonePredicate::ZonePredicate(const ExprPtr& predicate, const Scan& scan)
    : scan_(scan), root_(compile(predicate)) {}

ZonePredicate::Term ZonePredicate::compile(const ExprPtr& predicate) {
  const auto connective = [&](Term::Kind kind) {
    Term term{kind};
    for (const ExprPtr& child : predicate->children) {
      term.children.push_back(compile(child));
    }
    return term;
  };
  switch (predicate->kind) {
    case ExprKind::And:
      return connective(Term::Kind::And);
    case ExprKind::Or:
      return connective(Term::Kind::Or);
    case ExprKind::Not:
      return connective(Term::Kind::Not);
    case ExprKind::IsNull: {
      Term test = test_of(predicate->children[0]);
      test.on_null = kYes;
      return test;
    }
    case ExprKind::In:
      return compile_list(*predicate);
    case ExprKind::Call:
      return compile_prefix(*predicate);
    case ExprKind::Compare:
      if (std::ranges::any_of(predicate->children, is_value)) {
        return compile_comparison(predicate);
      }
      [[fallthrough]];
    default: {
      Term test = test_of(predicate);
      test.intervals = {{1, 1}};
      return test;
    }
  }
}

ZonePredicate::Term ZonePredicate::compile_comparison(const ExprPtr& predicate) {
  const bool mirror = !is_value(predicate->children[1]);
  const ExprPtr& operand = predicate->children[mirror ? 1 : 0];
  Term test = test_of(operand);
  const std::optional<Range> equal =
      keys_around(predicate->children[mirror ? 0 : 1]->constant, operand->type, test.column);
  if (!equal) {
    return {};
  }
  const Comparison comparison = mirror ? mirrored(predicate->comparison) : predicate->comparison;
  const bool from = comparison == Comparison::GreaterEqual || comparison == Comparison::Less;
  const bool up_to = comparison == Comparison::LessEqual || comparison == Comparison::Greater;
  test.intervals = {{up_to ? kAnyInt128.min : equal->min, from ? kAnyInt128.max : equal->max}};
  if (comparison == Comparison::Less || comparison == Comparison::Greater ||
      comparison == Comparison::NotEqual) {
    std::swap(test.inside, test.outside);
  }
  test.on_null = comparison == Comparison::NotDistinct ? kNo : kNull;
  return test;
}

ZonePredicate::Term ZonePredicate::compile_list(const Expr& list) {
  Term test = test_of(list.children[0]);
  for (const ExprPtr& item : std::span(list.children).subspan(1)) {
    if (item->constant.is_null()) {
      test.outside = kNull;
    } else if (const auto equal = keys_around(item->constant, list.children[0]->type, test.column);
               !equal) {
      return {};
    } else if (!equal->empty()) {
      test.intervals.push_back(*equal);
    }
  }
  std::ranges::sort(test.intervals, {}, &Range::min);
  return test;
}

// Text that starts with 'ab' lies from 'ab' up to 'ac'.
ZonePredicate::Term ZonePredicate::compile_prefix(const Expr& call) {
  const bool is_like = call.function->name == "like";
  if ((!is_like && call.function->name != "starts_with") || !is_value(call.children[1]) ||
      call.children[0]->kind != ExprKind::Column) {
    return {};
  }
  const std::string& pattern = call.children[1]->constant.as_text();
  std::string prefix = pattern.substr(0, is_like ? pattern.find_first_of("%_\\") : pattern.size());
  if (prefix.empty() || prefix.back() == '\xff') {
    return {};
  }
  Term test = test_of(call.children[0]);
  test.inside = !is_like || pattern == prefix + "%" ? kYes : kYes | kNo;
  const Int128 first = test.column->key_of(prefix);
  ++prefix.back();
  // If that leaves the interval empty, it still lies within the zones around it.
  test.intervals = {{first, test.column->key_of(prefix) - 1}};
  return test;
}

ZonePredicate::Term ZonePredicate::test_of(ExprPtr operand) {
  // A REAL travels as a double already.
  if (operand->kind == ExprKind::Cast && operand->type == kDouble &&
      operand->children[0]->type == kReal) {
    operand = operand->children[0];
  }
  if (operand->kind == ExprKind::Column) {
    const ZoneMap* column = use_column(operand->column);
    return {.kind = column != nullptr ? Term::Kind::Test : Term::Kind::Unknown, .column = column};
  }
  if (const std::optional<ColumnRef> input = monotone_in(operand)) {
    if (const ZoneMap* column = use_column(input->id)) {
      is_costly_ = true;
      return {.kind = Term::Kind::Test, .column = column, .computed = std::move(operand)};
    }
  }
  if (!operand->type.stored_as_integer()) {
    return {};
  }
  bool bounded = false;
  for_each_column(operand, [&](ColumnRef column) {
    bounded = (column.type.stored_as_integer() && use_column(column.id) != nullptr) || bounded;
  });
  is_costly_ = is_costly_ || bounded;
  return {.kind = bounded ? Term::Kind::Test : Term::Kind::Unknown, .computed = std::move(operand)};
}

const ZoneMap* ZonePredicate::use_column(ColumnId column) {
  const size_t index = index_in_table(scan_, column);
  if (index == TableColumn::kRowId) {
    return nullptr;
  }
  const std::pair<ColumnId, const ZoneMap*> used{column, &scan_.table->version->zones(index)};
  if (std::ranges::find(columns_, used) == columns_.end()) {
    columns_.push_back(used);
  }
  return used.second;
}

Verdict ZonePredicate::on_hull(size_t level, size_t run) const {
  const Truths truths = truths_of(root_, {level, run, false});
  return truths == kYes         ? Verdict::Matching
         : (truths & kYes) != 0 ? Verdict::Tested
                                : Verdict::SkippedByFilter;
}

bool ZonePredicate::is_open_in_core(size_t level, size_t run) const {
  for (const auto& [id, zones] : columns_) {
    if (zones->core(level, run).keys.empty()) {
      return false;
    }
  }
  const Truths truths = truths_of(root_, {level, run, true});
  return (truths & kYes) != 0 && truths != kYes;
}

ZonePredicate::Truths ZonePredicate::truths_of(const Term& term, const Place& place) const {
  switch (term.kind) {
    case Term::Kind::Unknown:
      return kAny;
    case Term::Kind::Test:
      return truths_of_test(term, place);
    case Term::Kind::Not: {
      const Truths truths = truths_of(term.children[0], place);
      return (truths & kNull) | ((truths & kYes) != 0 ? kNo : 0) | ((truths & kNo) != 0 ? kYes : 0);
    }
    case Term::Kind::And:
    case Term::Kind::Or:
      break;
  }
  const Truths deciding = term.kind == Term::Kind::And ? kNo : kYes;
  const Truths neutral = deciding ^ (kYes | kNo);
  Truths of_any = 0;
  Truths of_all = kAny;
  for (const Term& child : term.children) {
    const Truths truths = truths_of(child, place);
    if (truths == deciding) {
      return deciding;
    }
    of_any |= truths;
    of_all &= truths;
  }
  return (of_any & (deciding | kNull)) | (of_all & neutral);
}

ZonePredicate::Truths ZonePredicate::truths_of_test(const Term& test, const Place& place) const {
  const std::optional<Zone> zone = !test.computed ? place.in(*test.column)
                                   : test.column != nullptr
                                       ? image_of(test.computed, place.in(*test.column))
                                       : analyse(test.computed, place);
  if (!zone) {
    return kAny;
  }
  Truths truths = zone->has_null ? test.on_null : 0;
  if (const Range& keys = zone->keys; !keys.empty()) {
    const auto next = std::ranges::lower_bound(test.intervals, keys.min, {}, &Range::max);
    const bool overlaps = next != test.intervals.end() && next->min <= keys.max;
    truths |= (overlaps ? test.inside : 0) | (overlaps && next->contains(keys) ? 0 : test.outside);
  }
  return truths;
}

std::optional<Zone> ZonePredicate::analyse(const ExprPtr& operand, const Place& place) const {
  const Bounds bounds = bounds_of(operand, [&](ColumnId id) {
    const auto column = std::ranges::find(columns_, id, [](const auto& one) { return one.first; });
    if (column == columns_.end() ||
        !scan_.table->definition.columns[index_in_table(scan_, id)].type.stored_as_integer()) {
      return Bounds{};
    }
    const Zone& zone = place.in(*column->second);
    return Bounds{zone.keys, zone.has_null};
  });
  return bounds.may_fail || !bounds.range ? std::nullopt
                                          : std::optional(Zone{*bounds.range, bounds.nullable});
}

}  // namespace crosswind
