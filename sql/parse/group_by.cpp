// GROUP BY, with ROLLUP, CUBE and GROUPING SETS written out as lists of sets:
//
//   GROUP BY a, ROLLUP (b, (c, d))   has the sets   {a, b, c, d}, {a, b}, {a}
#include <span>

#include "sql/parse/grammar.h"

namespace crosswind::sql {
namespace {

constexpr size_t kMaxGroupingSets = 4096;

void check_count(size_t sets, Position position) {
  if (sets > kMaxGroupingSets) {
    throw ErrorAt(position, ErrorKind::Unsupported, "a query may have at most {} grouping sets",
                  kMaxGroupingSets);
  }
}

// The union of each set on the left with each on the right.
ast::GroupingSets product(const ast::GroupingSets& left, const ast::GroupingSets& right,
                          Position position) {
  check_count(left.size() * right.size(), position);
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
    select.grouping_sets = product(select.grouping_sets, grouping_element(select.group_by), where);
  } while (accept(","));
}

ast::GroupingSets Grammar::grouping_element(std::vector<ast::Expression>& keys) {
  const Position where = position();
  const bool rollup = accept("rollup", "(");
  ast::GroupingSets sets;
  if (rollup || accept("cube", "(")) {
    sets = {{}};
    for (const ast::GroupingSet& unit : comma_list([&] { return grouping_set(keys); })) {
      if (rollup) {
        check_count(sets.size() + 1, where);
        sets.push_back(product({sets.back()}, {unit}, where)[0]);
      } else {
        sets = product(sets, {{}, unit}, where);
      }
    }
  } else if (accept("grouping", "sets")) {
    const Level level(*this);
    expect("(");
    do {
      const ast::GroupingSets more = grouping_element(keys);
      sets.insert(sets.end(), more.begin(), more.end());
      check_count(sets.size(), where);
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
