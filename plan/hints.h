// What a statement demands of its own plan. docs/hints.md says what each hint means, the binder
// resolves its names, and optimizer/hints/ obeys or refuses it.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "core/settings.h"
#include "plan/operators.h"

namespace crosswind {

// Hints for every statement that reads a table, as they would stand in a comment.
extern const Setting kHints;

struct Hint {
  // A name, or the arguments in a pair of parentheses.
  struct Argument {
    bool is_name() const { return parts.empty(); }

    // As written, `s.orders` has two steps. The binder leaves one: the name of a Label.
    std::vector<std::string> path;
    std::string suffix;  // Such as `~2` or `+3`: see optimizer/graph/relation_names.h.
    size_t position = 0;
    std::vector<Argument> parts;
  };

  // In each pair of parentheses the first two parts are joined, then the third, and so on.
  struct Leading {
    bool operator==(const Leading&) const = default;
  };
  struct Build {
    bool operator==(const Build&) const = default;
  };
  struct Rows {
    bool operator==(const Rows&) const = default;

    double count = 0;
    bool is_factor = false;  // Of the estimate.
  };
  struct Filters {
    bool operator==(const Filters&) const = default;
    // And does not leave it to estimates whether the join makes any.
    bool wants_some() const { return strategy != "off" && strategy != "auto"; }

    std::string strategy;  // A value of `sip`.
  };
  using Demand = std::variant<Leading, Build, JoinAlgorithm, GroupingAlgorithm, Rows, Filters>;

  template <class T>
  const T* as() const {
    return std::get_if<T>(&demand);
  }

  Demand demand;
  Argument relations;  // Only those of Leading nest.
  std::string text;    // As written.
};

// Visits each name in an Argument, const or not.
void for_each_name(auto& argument, const auto& visit) {
  for (auto& part : argument.parts) {
    if (part.is_name()) {
      visit(part);
    }
    for_each_name(part, visit);
  }
}

// What the hint is called that demands it.
std::string_view hint_name(JoinAlgorithm algorithm);

}  // namespace crosswind
