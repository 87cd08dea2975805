#include "optimizer/graph/relation_names.h"

#include "plan/operator_name.h"

namespace crosswind {
namespace {

std::string name_of(const Node& node) {
  if (const auto* scan = node.as<Scan>()) {
    return scan->alias;
  }
  return node.inputs.empty() ? std::string(operator_name(node.op)) : name_of(*node.inputs[0]);
}

}  // namespace

std::vector<std::string> relation_names(const JoinGraph& graph) {
  std::vector<std::string> names;
  for (const Relation& relation : graph.relations) {
    names.push_back(name_of(*relation.node));
  }
  return names;
}

}  // namespace crosswind
