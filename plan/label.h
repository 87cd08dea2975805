// What hints, traces and plug-ins call the leaves of a plan.
//
// The binder labels each item of a FROM clause. Rewrites move and copy leaves with their labels,
// and optimizer/graph/relation_names.h derives all other names from those.
#pragma once

#include <string>

#include "plan/plan.h"

namespace crosswind {

struct Label {
  // Unique in the statement, and spelled as in a hint: `orders`, `orders#2`, `"Big orders"`.
  // Empty for a leaf that is no FROM item itself, such as the rows of a VALUES list.
  std::string name;
  LabelPtr within;  // The subquery in FROM, WITH query or view that holds it, if any.
  // Tells apart, from 1, the leaves that would else have one name. Zero if there is only one.
  uint32_t copy = 0;
};

// The `label` of any kind of leaf, const or not; null for any other operator.
template <class AnyOperator>
auto* label_in(AnyOperator& op) {
  using Pointer = std::conditional_t<std::is_const_v<AnyOperator>, const LabelPtr*, LabelPtr*>;
  return std::visit(
      [](auto& kind) -> Pointer {
        if constexpr (requires { kind.label; }) {
          return &kind.label;
        }
        return nullptr;
      },
      op);
}

// From left to right. A SharedScan is one leaf.
std::vector<const Node*> leaves_of(const Node& node);
// Those of the root, and then of each shared sub-plan.
std::vector<const Node*> leaves_of(const Plan& plan);

}  // namespace crosswind
