#include "plan/partial_aggregates.h"

namespace crosswind {

void split_output(const Aggregate::Output& output, Aggregate& first, Aggregate& second,
                  std::vector<Map::Output>& finish, ColumnNames& names) {
  const ColumnRef part = names.add(names[output.column.id], output.column.type);
  first.outputs.push_back({part, output.accumulator, output.argument});
  const bool is_count = output.accumulator == Accumulator::Count;
  const Accumulator merge = is_count ? Accumulator::Sum : output.accumulator;
  const Type type = accumulated_type(merge, part.type);
  if (!is_count && type == part.type) {
    second.outputs.push_back({output.column, merge, make_column(part)});
    return;
  }
  const ColumnRef merged = names.add(names[part.id], type);
  second.outputs.push_back({merged, merge, make_column(part)});
  const ExprPtr narrowed = make_cast(make_column(merged), part.type);
  const ExprPtr zero = make_constant(Value::of(kBigInt, 0));
  finish.push_back({output.column, is_count ? make_coalesce({narrowed, zero}) : narrowed});
}

}  // namespace crosswind
