#include "plan/window.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace crosswind {
namespace {

using enum WindowFunction;
using ColumnNamer = std::function<std::string(ColumnId)>;

std::string text_of(const FrameBound& bound, const ColumnNamer& name_of_column) {
  constexpr const char* kKinds[] = {"UNBOUNDED PRECEDING", "{} PRECEDING", "CURRENT ROW",
                                    "{} FOLLOWING", "UNBOUNDED FOLLOWING"};
  return bound.limit
             ? to_string(bound.limit, name_of_column)
             : fmt::format(fmt::runtime(kKinds[static_cast<size_t>(bound.kind)]), bound.offset);
}

}  // namespace

std::string_view name_of(WindowFunction function) {
  constexpr std::string_view kNames[] = {
      "row_number", "rank",    "dense_rank",  "percent_rank", "cume_dist",       "ntile",
      "lag",        "lead",    "first_value", "last_value",   "nth_value",       "accumulate",
      "string_agg", "bit_and", "bit_or",      "bit_xor",      "percentile_disc", "percentile_cont",
      "mode"};
  return kNames[static_cast<size_t>(function)];
}

bool reads_frame(WindowFunction function) { return function >= FirstValue && function <= BitXor; }

bool can_fail(WindowFunction function) {
  return function == Ntile || function == NthValue || function == PercentileDisc ||
         function == PercentileCont;
}

std::string to_string(const Window::Output& output, const ColumnNamer& name_of_column) {
  constexpr const char* kUnits[] = {"ROWS", "RANGE", "GROUPS"};
  constexpr const char* kExclusions[] = {"", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP",
                                         " EXCLUDE TIES"};
  std::vector<std::string> arguments;
  for (const ExprPtr& argument : output.arguments) {
    arguments.push_back(to_string(argument, name_of_column));
  }
  std::string call = fmt::format(
      "{}({}){}",
      output.function == Accumulate ? to_string(output.accumulator) : name_of(output.function),
      fmt::join(arguments, ", "), output.ignore_nulls ? " IGNORE NULLS" : "");
  if (reads_frame(output.function)) {
    call += fmt::format(" {} BETWEEN {} AND {}{}", kUnits[static_cast<size_t>(output.frame.unit)],
                        text_of(output.frame.start, name_of_column),
                        text_of(output.frame.end, name_of_column),
                        kExclusions[static_cast<size_t>(output.exclusion)]);
  }
  return output.first_row_only ? call + " FOR FIRST ROW" : call;
}

}  // namespace crosswind
