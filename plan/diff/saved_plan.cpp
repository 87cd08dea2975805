#include "plan/diff/saved_plan.h"

#include <algorithm>

namespace crosswind::diff {

Digest Term::key() const {
  Digest read = 0;
  for (const SavedNode* relation : relations) {
    read = ordered ? digest(read, relation->scope) : read + relation->scope;
  }
  return digest(shape, read);
}

bool SavedNode::is_enforcer() const {
  return name == "Sort" && field("limit").empty() && parent && parent->name == "MergeJoin";
}

bool SavedNode::is_predicate(const Term& term) const {
  return term.field == "predicates" || term.field == "residual" ||
         (term.field == "keys" && is_join());
}

bool SavedNode::branches() const {
  return std::ranges::count_if(inputs, [](const SavedNode* input) { return input->scope != 0; }) >
         1;
}

bool SavedNode::contains(const SavedNode& other) const {
  return side == other.side && subtree.data() <= other.subtree.data() &&
         other.subtree.data() < subtree.data() + subtree.size();
}

std::string_view SavedNode::field(std::string_view field_name) const {
  const auto found = std::ranges::find(terms, field_name, &Term::field);
  return found == terms.end() ? std::string_view() : found->text;
}

double SavedNode::counter(const std::string& counter_name) const {
  const auto found = counters.find(counter_name);
  return found == counters.end() ? 0 : found->second;
}

const SavedNode& SavedNode::past_exchanges() const {
  return **std::ranges::find(subtree, nullptr, &SavedNode::served);
}

const SavedNode* SavedNode::preserved() const {
  const bool commutes = !is_join() || field("kind") == "inner" || field("kind") == "full";
  return commutes || is_leaf() ? nullptr : inputs[0];
}

std::set<std::string> SavedNode::tables() const {
  std::set<std::string> names;
  for (const SavedNode* node : subtree) {
    if (node->is_leaf()) {
      names.insert(node->table.empty() ? node->name : node->table);
    }
  }
  return names;
}

Digest FilterEdge::key() const {
  return digest(digest(source->scope, made->key()), digest(target->scope, tested->key()));
}

void SavedPlan::graft(SavedNode& reader) {
  reader.inputs = {reader.sub_plan};
  reader.sub_plan->parent = &reader;
  std::erase(roots, reader.sub_plan);
  list_nodes();
}

void SavedPlan::list_nodes() {
  nodes.clear();
  std::vector<SavedNode*> pending(roots.rbegin(), roots.rend());
  while (!pending.empty()) {
    nodes.push_back(pending.back());
    pending.pop_back();
    pending.insert(pending.end(), nodes.back()->inputs.rbegin(), nodes.back()->inputs.rend());
  }
  for (size_t i = nodes.size(); i-- > 0;) {
    size_t size = 1;
    for (const SavedNode* input : nodes[i]->inputs) {
      size += input->subtree.size();
    }
    nodes[i]->subtree = std::span(nodes).subspan(i, size);
  }
}

}  // namespace crosswind::diff
