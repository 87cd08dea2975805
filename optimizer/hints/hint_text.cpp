#include "optimizer/hints/hint_text.h"

#include <fmt/format.h>

#include "plan/hints.h"

namespace crosswind {
namespace {

using Joins = std::vector<OptimizerProfile::ChosenJoin>;

// The two inputs of the next join. It takes that join, and all that are below it.
std::string inputs_of(Joins::const_iterator& next) {
  const OptimizerProfile::Option& join = (next++)->winner;
  const auto text_of = [&](const std::vector<std::string>& input) {
    return input.size() == 1 ? input[0] : "(" + inputs_of(next) + ")";
  };
  const std::string left = text_of(join.left);
  return left + " " + text_of(join.right);
}

std::string names_in(const OptimizerProfile::Option& join) {
  return fmt::format("{} {}", fmt::join(join.left, " "), fmt::join(join.right, " "));
}

}  // namespace

std::string tree_hints(const OptimizerProfile::Search& search) {
  auto next = search.joins.begin();
  std::string text = "Leading(" + inputs_of(next) + ")";
  for (const OptimizerProfile::ChosenJoin& chosen : search.joins) {
    const OptimizerProfile::Option& join = chosen.winner;
    text += fmt::format(" {}({}) Build({})", hint_name(join.algorithm.value()), names_in(join),
                        fmt::join(join.build == Side::Left ? join.left : join.right, " "));
  }
  return text;
}

std::string row_hints(const OptimizerProfile::Search& search) {
  std::vector<std::string> hints;
  for (size_t i = 0; i < search.relations.size(); ++i) {
    hints.push_back(fmt::format("Rows({} {})", search.relations[i], search.relation_rows[i]));
  }
  for (const OptimizerProfile::ChosenJoin& chosen : search.joins) {
    hints.push_back(fmt::format("Rows({} {})", names_in(chosen.winner), chosen.rows));
  }
  return fmt::format("{}", fmt::join(hints, " "));
}

}  // namespace crosswind
