// Replacing columns by others of the same type, and what builds on that: copying and sharing
// sub-plans. A column is made in one place only, so a second copy of anything needs new ids.
#pragma once

#include <unordered_map>

#include "optimizer/rewrite/editing.h"

namespace crosswind::rewrite {

class Renaming {
 public:
  // Renamings chain: after a to b and b to c, a becomes c.
  void add(ColumnId from, ColumnId to);
  const ColumnSet& sources() const { return sources_; }

  ColumnId operator()(ColumnId column) const;
  ColumnRef operator()(ColumnRef column) const { return {(*this)(column.id), column.type}; }
  ExprPtr operator()(const ExprPtr& expr) const;
  ExprList operator()(ExprList exprs) const;
  // Renames what the node's own operator reads.
  NodePtr operator()(const NodePtr& node) const;

 private:
  ColumnSet sources_;
  std::unordered_map<ColumnId, ColumnId> targets_;
};

// Like rewrite_bottom_up, for a rule that may rename the node's outputs for all that is above it.
void rewrite_and_rename(Plan& plan, const std::function<NodePtr(const NodePtr&, Renaming&)>& rule);

// A sub-plan, and the columns in it that stand for others.
struct Renamed {
  NodePtr node;
  Renaming columns;
};

// A copy in which every column that it makes is new. It may have no Fetch and no join filter.
Renamed duplicate(const NodePtr& node, ColumnNames& names);

// Moves an uncorrelated sub-plan into Plan::shared, and gives a scan of it to take its place.
// Duplicates of that scan read the same rows.
NodePtr share(const NodePtr& node, Plan& plan);

}  // namespace crosswind::rewrite
