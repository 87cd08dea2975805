#include "plan/operator_name.h"

namespace crosswind {
namespace {

std::string_view name_of(const Scan&) { return "Scan"; }
std::string_view name_of(const Values&) { return "Values"; }
std::string_view name_of(const SharedScan&) { return "SharedScan"; }
std::string_view name_of(const Filter&) { return "Filter"; }
std::string_view name_of(const Map&) { return "Map"; }
std::string_view name_of(const Join&) { return "Join"; }
std::string_view name_of(const PhysicalJoin& join) {
  constexpr std::string_view kNames[] = {"HashJoin", "MergeJoin", "NestedLoopJoin"};
  return kNames[static_cast<size_t>(join.algorithm)];
}
std::string_view name_of(const Aggregate&) { return "Aggregate"; }
std::string_view name_of(const Sort&) { return "Sort"; }
std::string_view name_of(const Limit&) { return "Limit"; }
std::string_view name_of(const Window&) { return "Window"; }
std::string_view name_of(const UnionAll&) { return "UnionAll"; }
std::string_view name_of(const RecursiveUnion&) { return "RecursiveUnion"; }
std::string_view name_of(const LastRound&) { return "LastRound"; }
std::string_view name_of(const Repeat&) { return "Repeat"; }
std::string_view name_of(const Fetch&) { return "Fetch"; }
std::string_view name_of(const Exchange&) { return "Exchange"; }

}  // namespace

std::string_view operator_name(const Operator& op) {
  return std::visit([](const auto& kind) { return name_of(kind); }, op);
}

}  // namespace crosswind
