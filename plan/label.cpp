#include "plan/label.h"

namespace crosswind {
namespace {

void add_leaves(const Node& node, std::vector<const Node*>& leaves) {
  if (node.inputs.empty()) {
    leaves.push_back(&node);
  }
  for (const NodePtr& input : node.inputs) {
    add_leaves(*input, leaves);
  }
}

}  // namespace

std::vector<const Node*> leaves_of(const Node& node) {
  std::vector<const Node*> leaves;
  add_leaves(node, leaves);
  return leaves;
}

std::vector<const Node*> leaves_of(const Plan& plan) {
  std::vector<const Node*> leaves = leaves_of(*plan.root);
  for (const NodePtr& shared : plan.shared) {
    add_leaves(*shared, leaves);
  }
  return leaves;
}

}  // namespace crosswind
