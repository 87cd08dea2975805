// GROUP BY, with ROLLUP, CUBE and GROUPING SETS written out as lists of sets:
//
//   GROUP BY a, ROLLUP (b, (c, d))   has the sets   {a, b, c, d}, {a, b}, {a}
#include <span>

#include "sql/parse/grammar.h"

namespace crosswind::sql {
namespace {

constexpr size_t kMaxGroupingSets = 4096;
constexpr size_t kMaxSetsTimesKeys = 64 * kMaxGroupingSets;

void check_size(size_t sets, size_t keys, Position position) {
  if (sets > kMaxGroupingSets || (sets > 1 && sets * keys > kMaxSetsTimesKeys)) {
    throw ErrorAt(position, ErrorKind::Unsupported,
                  "a GROUP BY may have at most {} grouping sets, and {} for sets times keys",
                  kMaxGroupingSets, kMaxSetsTimesKeys);
  }
}

// The union of each set on the left with each on the right.
ast::GroupingSets product(const ast::GroupingSets& left, const ast::GroupingSets& right) {
  ast::GroupingSets sets;
  for (const ast::GroupingSet& first : left) {
    for (const ast::GroupingSet& second : right) {
      ast::GroupingSet& both = sets.emplace_back(first);
      both.insert(both.end(), second.begin(), second.end());
    }
  }
  return sets;
}

}  // namespace

void Grammar::group_by(ast::Select& select) {
  expect("by");
  select.grouping_sets = {{}};
  do {
    const Position where = position();
    const ast::GroupingSets element = grouping_element(select.group_by);
    check_size(select.grouping_sets.size() * element.size(), select.group_by.size(), where);
    select.grouping_sets = product(select.grouping_sets, element);
  } while (accept(","));
}

ast::GroupingSets Grammar::grouping_element(std::vector<ast::Expression>& keys) {
  const Position where = position();
  const bool rollup = accept("rollup", "(");
  ast::GroupingSets sets;
  if (rollup || accept("cube", "(")) {
    sets = {{}};
    for (const ast::GroupingSet& unit : comma_list([&] { return grouping_set(keys); })) {
      check_size(rollup ? sets.size() + 1 : sets.size() * 2, keys.size(), where);
      if (rollup) {
        sets.push_back(product({sets.back()}, {unit})[0]);
      } else {
        sets = product(sets, {{}, unit});
      }
    }
  } else if (accept("grouping", "sets")) {
    const Level level(*this);
    expect("(");
    do {
      const ast::GroupingSets more = grouping_element(keys);
      sets.insert(sets.end(), more.begin(), more.end());
      check_size(sets.size(), keys.size(), where);
    } while (accept(","));
  } else {
    return {grouping_set(keys)};
  }
  expect(")");
  return sets;
}

// One expression, or any number in parentheses. They are appended to `keys`.
ast::GroupingSet Grammar::grouping_set(std::vector<ast::Expression>& keys) {
  ast::GroupingSet set;
  if (accept("(", ")")) {
    return set;
  }
  ast::Expression key = expression();
  for (ast::Expression& part :
       key.kind == ast::Kind::Row ? std::span(key.children) : std::span(&key, 1)) {
    set.push_back(keys.size());
    keys.push_back(std::move(part));
  }
  return set;
}

}  // namespace crosswind::sql
