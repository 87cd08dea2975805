// How a diff speaks of relations and operators. Partners get the same words.
#pragma once

#include <string>
#include <vector>

#include "plan/diff/saved_plan.h"

namespace crosswind::diff {

// "orders", "{lineitem, orders}" or "{lineitem, orders, +3}": the largest come first.
std::string relations_under(const SavedNode& node);
// "Scan orders", "partial Aggregate", "semi HashJoin".
std::string title_of(const SavedNode& node);
// "Scan orders", "Filter over {lineitem, orders}", "lineitem ⋈ orders".
std::string place_of(const SavedNode& node);
// What stands between the inputs of a join or a union.
std::string sign_of(const SavedNode& node);
// "hash", "merge" or "nested-loop"; of a join that this build does not know, its name.
std::string_view join_algorithm(const SavedNode& join);
// The items in order, or "none".
std::string listed(std::vector<std::string> items, std::string_view separator = ", ");

}  // namespace crosswind::diff
