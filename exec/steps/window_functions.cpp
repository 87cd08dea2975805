// The window functions that follow from a row's place, or that pick one other row.
#include "core/error.h"
#include "exec/steps/window_call.h"

namespace crosswind {
namespace {

using enum WindowFunction;

std::optional<int64_t> bigint_at(Address row, const Field& field) {
  if (!has_value(row, field)) {
    return std::nullopt;
  }
  return field.shape.physical() == Physical::Int32 ? read_at<int32_t>(row + field.offset)
                                                   : read_at<int64_t>(row + field.offset);
}

// The last argument of ntile or nth_value.
std::optional<size_t> count_at(Address row, const WindowCall& call) {
  const std::optional<int64_t> count = bigint_at(row, call.arguments.back());
  if (count && *count <= 0) {
    throw Error(ErrorKind::Data, "the count of {} must be greater than zero, not {}",
                name_of(call.output.function), *count);
  }
  return count;
}

double share(size_t part, size_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

// The first buckets each take one of the rows that are left over.
size_t bucket_of(size_t index, size_t rows, size_t buckets) {
  const size_t size = rows / buckets;
  const size_t larger = rows % buckets;
  return 1 + (index < larger * (size + 1) ? index / (size + 1) : (index - larger) / size);
}

void ntile(const WindowRows& rows, const WindowCall& call, const Place& place) {
  const RowRange& partition = place.partition;
  if (const std::optional<size_t> buckets = count_at(rows[partition.begin], call)) {
    call.put(rows[place.row], bucket_of(place.row - partition.begin, partition.size(), *buckets));
  } else {
    call.put_null(rows[place.row]);
  }
}

// The row that is `offset` counted rows away, if the partition has it.
std::optional<size_t> row_at_offset(const CountedRows& counted, const Place& place, int64_t offset,
                                    bool backwards) {
  if (offset == 0) {
    return place.row;
  }
  const size_t distance = offset < 0 ? 0 - static_cast<size_t>(offset) : offset;
  if (backwards == (offset < 0)) {
    return counted.nth({RowRange{place.row + 1, place.partition.end}}, distance);
  }
  const RowRange before{place.partition.begin, place.row};
  const size_t count = counted.count(before);
  return distance <= count ? counted.nth({before}, count - distance + 1) : std::nullopt;
}

void lag_or_lead(const WindowRows& rows, const WindowCall& call, const CountedRows& counted,
                 const Place& place) {
  const Address row = rows[place.row];
  const std::optional<int64_t> offset = bigint_at(row, call.arguments[1]);
  const std::optional<size_t> target =
      offset ? row_at_offset(counted, place, *offset, call.output.function == Lag) : std::nullopt;
  if (target) {
    call.put_copy(row, rows[*target], call.arguments[0]);
  } else if (offset && call.arguments.size() > 2) {
    call.put_copy(row, row, call.arguments[2]);
  } else {
    call.put_null(row);
  }
}

void value_in_frame(const WindowRows& rows, const WindowCall& call, const CountedRows& counted,
                    const Place& place) {
  const FramePieces pieces = call.pieces_of(rows, place);
  const WindowFunction function = call.output.function;
  const size_t nth = function == NthValue    ? count_at(rows[place.row], call).value_or(0)
                     : function == LastValue ? counted.count(pieces)
                                             : 1;
  const std::optional<size_t> source = counted.nth(pieces, nth);
  call.put_copy(rows[place.row], source ? rows[*source] : nullptr, call.arguments[0]);
}

// The argument whose NULLs are ignored, if any are.
const Field* witness_of(const WindowCall& call) {
  if (!call.output.ignore_nulls) {
    return nullptr;
  }
  const WindowFunction function = call.output.function;
  return function == FirstValue || function == LastValue ? &call.arguments.back()
                                                         : &call.arguments.front();
}

}  // namespace

void compute_window_function(const WindowRows& rows, const WindowCall& call) {
  const CountedRows counted(rows, witness_of(call));
  call.for_each_place(rows, [&](const Place& place) {
    const Address row = rows[place.row];
    const size_t first = place.partition.begin;
    switch (call.output.function) {
      case RowNumber:
        return call.put(row, place.row - first + 1);
      case Rank:
        return call.put(row, place.peers.begin - first + 1);
      case DenseRank:
        return call.put(row, place.group - place.first_group + 1);
      case PercentRank:
        return call.put(row, share(place.peers.begin - first, place.partition.size() - 1));
      case CumeDist:
        return call.put(row, share(place.peers.end - first, place.partition.size()));
      case Ntile:
        return ntile(rows, call, place);
      case Lag:
      case Lead:
        return lag_or_lead(rows, call, counted, place);
      default:
        return value_in_frame(rows, call, counted, place);
    }
  });
}

}  // namespace crosswind
