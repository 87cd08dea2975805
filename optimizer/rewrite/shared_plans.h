// Walking a plan from its result down, through the shared sub-plans too.
#pragma once

#include "optimizer/rewrite/renaming.h"

namespace crosswind::rewrite {

// Applies the rule to the root, and then to each shared sub-plan after all that read it.
void rewrite_readers_first(Plan& plan, const Rule& rule);

// A SharedScan, and the predicates of a Filter right above it.
struct SharedReader {
  NodePtr top;  // That Filter, or else the scan.
  const SharedScan* scan = nullptr;
  ExprList predicates;
};

// Appends those in the sub-plan to the list for what they read.
void collect_readers(const NodePtr& node, std::vector<std::vector<SharedReader>>& readers);

// What a scan gives, if its sub-plan is right below it.
NodePtr read_directly(const SharedScan& scan, const Renamed& sub_plan);

// The columns that the operators walked so far read. Ids are query-wide, so one growing set serves
// the whole plan: by the time that the maker of a column is reached, all of its readers have been.
class NeededColumns {
 public:
  explicit NeededColumns(const Plan& plan);

  void note_reads(const Node& node);
  bool contains(ColumnId column) const { return columns_.contains(column); }
  ColumnSet among(const ColumnSet& columns) const { return columns & columns_; }

 private:
  ColumnSet columns_;
};

}  // namespace crosswind::rewrite
