// Percentiles and the mode. A partition is sorted by the value, with NULLs last, and has one
// result.
#include <cmath>
#include <ranges>

#include "core/error.h"
#include "exec/steps/window_call.h"

namespace crosswind {
namespace {

RowRange without_nulls(const WindowRows& rows, RowRange partition, const Field& field) {
  const auto all = std::views::iota(partition.begin, partition.end);
  const auto first_null =
      std::ranges::partition_point(all, [&](size_t row) { return has_value(rows[row], field); });
  return {partition.begin, partition.begin + static_cast<size_t>(first_null - all.begin())};
}

// The first of the longest runs of peers.
size_t most_frequent(const Runs& groups, size_t first_group, RowRange values) {
  RowRange longest = groups[first_group];
  for (size_t group = first_group; groups[group].end < values.end;) {
    if (groups[++group].size() > longest.size()) {
      longest = groups[group];
    }
  }
  return longest.begin;
}

std::optional<double> fraction_at(Address row, const Field& field) {
  if (!has_value(row, field)) {
    return std::nullopt;
  }
  const auto fraction = read_at<double>(row + field.offset);
  if (std::isnan(fraction) || fraction < 0 || fraction > 1) {
    throw Error(ErrorKind::Data, "a percentile must be between 0 and 1, not {}", fraction);
  }
  return fraction;
}

double interpolated(const WindowRows& rows, RowRange values, const Field& field, double fraction) {
  const double place = fraction * static_cast<double>(values.size() - 1);
  const double part = place - std::floor(place);
  const size_t row = values.begin + static_cast<size_t>(place);
  const auto low = read_at<double>(rows[row] + field.offset);
  return part == 0 ? low : low + part * (read_at<double>(rows[row + 1] + field.offset) - low);
}

void compute_for_partition(const WindowRows& rows, const WindowCall& call, const Place& first) {
  const Address row = rows[first.row];
  const Field& field = call.arguments[0];
  const RowRange values = without_nulls(rows, first.partition, field);
  const WindowFunction function = call.output.function;
  const std::optional<double> fraction =
      function == WindowFunction::Mode ? 0 : fraction_at(row, call.arguments[1]);
  if (values.size() == 0 || !fraction) {
    call.put_null(row);
  } else if (function == WindowFunction::Mode) {
    call.put_copy(row, rows[most_frequent(rows.groups(), first.group, values)], field);
  } else if (function == WindowFunction::PercentileCont) {
    call.put(row, interpolated(rows, values, field, *fraction));
  } else {
    const double nth = std::max(std::ceil(*fraction * static_cast<double>(values.size())), 1.0);
    call.put_copy(row, rows[values.begin + static_cast<size_t>(nth) - 1], field);
  }
}

}  // namespace

void compute_window_percentile(const WindowRows& rows, const WindowCall& call) {
  call.for_each_place(rows, [&](const Place& place) {
    if (place.row == place.partition.begin) {
      compute_for_partition(rows, call, place);
    }
  });
  if (!call.output.first_row_only) {
    rows.for_each_place([&](const Place& place) {
      if (place.row != place.partition.begin) {
        call.put_copy(rows[place.row], rows[place.partition.begin], call.result);
      }
    });
  }
}

}  // namespace crosswind
