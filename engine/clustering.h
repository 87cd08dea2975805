// What the engine adds to CLUSTER BY: loading a file in order, and measuring how clustered a table
// is.
#pragma once

#include "sql/binder.h"

namespace crosswind {

// The rows of a file that is to be copied into a clustered table, in the order of its keys.
std::vector<Chunk> read_in_cluster_order(const ImportFile& file, const TableDefinition& table,
                                         QueryContext& context);

// system.clustering, which has the clustering depth of each column of each table.
sql::SystemTable clustering_table(std::function<std::shared_ptr<const Contents>()> contents);

}  // namespace crosswind
