#include "plan/diff/wording.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace crosswind::diff {
namespace {

constexpr size_t kMostNames = 3;

std::string relation_name(const SavedNode& leaf) {
  if (leaf.table.empty()) {
    return leaf.sub_plan ? "shared" : leaf.name;
  }
  return leaf.alias.empty() ? leaf.table : leaf.alias;
}

}  // namespace

std::string relations_under(const SavedNode& node) {
  std::vector<std::pair<double, std::string>> leaves;
  for (const SavedNode* leaf : node.subtree) {
    if (leaf->is_leaf()) {
      const double rows =
          std::max(leaf->estimated_rows, leaf->partner ? leaf->partner->estimated_rows : 0);
      leaves.emplace_back(-rows, relation_name(*leaf));
    }
  }
  const size_t shown = leaves.size() > kMostNames ? kMostNames - 1 : leaves.size();
  std::ranges::partial_sort(leaves, leaves.begin() + static_cast<ptrdiff_t>(shown));
  std::vector<std::string> names;
  for (size_t i = 0; i < shown; ++i) {
    names.push_back(leaves[i].second);
  }
  if (shown < leaves.size()) {
    names.push_back(fmt::format("+{}", leaves.size() - shown));
  }
  return names.size() == 1 ? names[0] : fmt::format("{{{}}}", fmt::join(names, ", "));
}

std::string title_of(const SavedNode& node) {
  std::string title = node.name;
  if (const std::string_view kind = node.field("kind"); !kind.empty() && kind != "inner") {
    title = fmt::format("{} {}", kind, title);
  }
  if (!node.field("partial").empty()) {
    title = "partial " + title;
  }
  for (const std::string& name : {node.table, node.alias}) {
    title += name.empty() ? "" : " " + name;
  }
  return title;
}

std::string place_of(const SavedNode& node) {
  if (node.is_leaf()) {
    return title_of(node);
  }
  if (!node.is_join()) {
    return fmt::format("{} over {}", title_of(node), relations_under(node));
  }
  std::vector<std::string> inputs;
  for (const SavedNode* input : node.inputs) {
    inputs.push_back(relations_under(*input));
  }
  if (!node.preserved()) {
    std::ranges::sort(inputs);
  }
  return fmt::format("{}", fmt::join(inputs, sign_of(node)));
}

std::string sign_of(const SavedNode& node) {
  if (!node.is_join()) {
    return " ∪ ";
  }
  if (const std::string_view kind = node.field("kind"); kind != "inner") {
    return fmt::format(" {} ⋈ ", kind);
  }
  const auto is_predicate = [&](const Term& term) { return node.is_predicate(term); };
  return std::ranges::any_of(node.terms, is_predicate) ? " ⋈ " : " × ";
}

std::string_view join_algorithm(const SavedNode& join) {
  // An earlier build called every join a HashJoin.
  if (join.name == "NestedLoopJoin" || (join.name == "HashJoin" && join.field("keys").empty())) {
    return "nested-loop";
  }
  return join.name == "HashJoin"    ? "hash"
         : join.name == "MergeJoin" ? "merge"
                                    : std::string_view(join.name);
}

std::string listed(std::vector<std::string> items, std::string_view separator) {
  std::ranges::sort(items);
  return items.empty() ? "none" : fmt::format("{}", fmt::join(items, separator));
}

}  // namespace crosswind::diff
