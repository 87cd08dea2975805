// The techniques that can do a join: the one list of them, which all planners draw on.
#pragma once

#include "core/settings.h"
#include "optimizer/cost/physical_properties.h"

namespace crosswind {

// Lists JoinAlgorithms and GroupingAlgorithms.
extern const Setting kDisabledAlgorithms;

// Appends those of one algorithm, building first the right input and then the left.
void add_techniques(JoinAlgorithm algorithm, const JoinStep& step, const JoinGraph& graph,
                    const PhysicalProperties& properties, std::vector<LocalJoin>& ways);

}  // namespace crosswind
