// What the relations of a join graph are called in hints, traces and plug-ins.
#pragma once

#include <string>
#include <vector>

#include "optimizer/graph/join_graph.h"

namespace crosswind {

// One for each relation: the alias of the first table that it reads.
std::vector<std::string> relation_names(const JoinGraph& graph);

}  // namespace crosswind
