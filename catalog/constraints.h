// Checks NOT NULL, primary keys and foreign keys for the partitions that a write would add.
//
// Existing partitions are read only if their statistics allow a match with the new rows, so a small
// write to a table that is ordered by its key reads one or two.
#pragma once

#include "catalog/table.h"
#include "core/query_context.h"

namespace crosswind {

// `tables` is the database before the write, and lacks the table if the write creates it. Throws
// Error(Constraint), naming the key, the value and its row among the new ones, which come from
// `source`.
void check_constraints(const TableDefinition& table, const Partitions& added,
                       std::string_view source, const Snapshot& tables, QueryContext& context);

}  // namespace crosswind
