#include "optimizer/graph/relation_names.h"

#include <algorithm>
#include <limits>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "optimizer/rewrite/editing.h"
#include "plan/label.h"

namespace crosswind {
namespace {

using Leaves = std::vector<const Node*>;

const Label& label_of(const Node& leaf) {
  static const Label kNone;
  const LabelPtr& label = *label_in(leaf.op);
  return label ? *label : kNone;
}

std::string_view stem_of(const Node& leaf) {
  if (const std::string& name = label_of(leaf).name; !name.empty()) {
    return name;
  }
  if (const auto* scan = leaf.as<Scan>()) {
    return scan->alias;
  }
  return leaf.as<SharedScan>() ? "shared" : "values";
}

// A copy has newer columns than its original.
ColumnId first_column(const Node* leaf) {
  ColumnId first = std::numeric_limits<ColumnId>::max();
  for_each_column_made(leaf->op, [&](ColumnRef column) { first = std::min(first, column.id); });
  return first;
}

// The subqueries, WITH queries and views around the leaf, from the outermost inward.
std::vector<const Label*> blocks_around(const Node& leaf) {
  std::vector<const Label*> blocks;
  for (const Label* block = label_of(leaf).within.get(); block; block = block->within.get()) {
    blocks.push_back(block);
  }
  std::ranges::reverse(blocks);
  return blocks;
}

class Names {
 public:
  explicit Names(std::span<const NodePtr> relations) {
    for (const NodePtr& relation : relations) {
      for (const Node* leaf : leaves_of(*relation)) {
        count_blocks(*leaf, in_graph_);
        originals_ += is_original(*leaf) ? 1 : 0;
      }
    }
  }

  std::string of(const Node& relation) const {
    const Leaves leaves = leaves_of(relation);
    const bool is_plain = is_plain_leaf(relation);
    if (is_plain && !label_of(*leaves[0]).name.empty()) {
      return leaf_name(*leaves[0]);
    }
    if (const Label* block = block_made_of(leaves)) {
      return block->name;
    }
    std::vector<std::string> names;
    for (const Node* leaf : leaves) {
      names.push_back(leaf_name(*leaf));
    }
    return std::ranges::min(names) + (is_plain ? "" : "+") +
           (names.size() > 1 ? std::to_string(names.size() - 1) : "");
  }

 private:
  using Counts = std::unordered_map<const Label*, size_t>;

  static void count_blocks(const Node& leaf, Counts& counts) {
    for (const Label* block : blocks_around(leaf)) {
      ++counts[block];
    }
  }

  // The outermost that holds all of them, and no other leaf of the graph. If the others are only
  // what rewrites have added, the graph may well lie within that block.
  const Label* block_made_of(const Leaves& leaves) const {
    if (originals_ <= leaves.size()) {
      return nullptr;
    }
    Counts counts;
    for (const Node* leaf : leaves) {
      if (const Label& label = label_of(*leaf); label.copy > 0 && !label.name.empty()) {
        return nullptr;
      }
      count_blocks(*leaf, counts);
    }
    for (const Label* block : blocks_around(*leaves[0])) {
      if (counts[block] == leaves.size() && in_graph_.at(block) == leaves.size()) {
        return block;
      }
    }
    return nullptr;
  }

  Counts in_graph_;  // Its leaves in each block.
  size_t originals_ = 0;
};

}  // namespace

void number_copies(Plan& plan) {
  std::map<std::string_view, Leaves> by_stem;
  for (const Node* leaf : leaves_of(plan)) {
    by_stem[stem_of(*leaf)].push_back(leaf);
  }
  std::unordered_map<const Node*, LabelPtr> labels;
  for (auto& [stem, leaves] : by_stem) {
    if (leaves.size() == 1 && !label_of(*leaves[0]).name.empty()) {
      continue;
    }
    std::ranges::stable_sort(leaves, {}, first_column);
    std::unordered_set<const Label*> seen;
    for (uint32_t copy = 1; const Node* leaf : leaves) {
      Label label = label_of(*leaf);
      label.copy = copy++;
      if (!seen.insert(&label_of(*leaf)).second) {
        label.within = nullptr;
      }
      labels[leaf] = std::make_shared<const Label>(std::move(label));
    }
  }
  if (labels.empty()) {
    return;
  }
  // These keep the leaves alive, so that no new node takes the address of one.
  std::vector<NodePtr> before = plan.shared;
  before.push_back(plan.root);
  rewrite::rewrite_bottom_up(plan, [&](const NodePtr& node) {
    const auto label = labels.find(node.get());
    if (label == labels.end()) {
      return node;
    }
    Operator op = node->op;
    *label_in(op) = label->second;
    return rewrite::with_operator(node, std::move(op));
  });
}

std::string leaf_name(const Node& leaf) {
  const uint32_t copy = label_of(leaf).copy;
  return std::string(stem_of(leaf)) + (copy > 0 ? "~" + std::to_string(copy) : "");
}

bool is_original(const Node& leaf) {
  const Label& label = label_of(leaf);
  return label.name.empty() ? label.within != nullptr : label.copy <= 1;
}

bool is_plain_leaf(const Node& relation) {
  return relation.inputs.empty() ||
         ((relation.as<Filter>() || relation.as<Map>()) && is_plain_leaf(*relation.inputs[0]));
}

std::vector<std::string> relation_names(std::span<const NodePtr> relations) {
  const Names names(relations);
  std::vector<std::string> found;
  for (const NodePtr& relation : relations) {
    found.push_back(names.of(*relation));
  }
  return found;
}

std::vector<std::string> relation_names(const JoinGraph& graph) {
  std::vector<NodePtr> nodes;
  for (const Relation& relation : graph.relations) {
    nodes.push_back(relation.node);
  }
  return relation_names(nodes);
}

}  // namespace crosswind
