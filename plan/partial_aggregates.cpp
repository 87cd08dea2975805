#include "plan/partial_aggregates.h"

namespace crosswind {

void split_output(const Aggregate::Output& output, Aggregate& first, Aggregate& second,
                  std::vector<Map::Output>& finish, ColumnNames& names) {
  const ColumnRef part = names.add(names[output.column.id], output.column.type);
  first.outputs.push_back({part, output.accumulator, output.argument});
  merge_parts(output, make_column(part), second, finish, names);
}

void merge_parts(const Aggregate::Output& output, const ExprPtr& part, Aggregate& second,
                 std::vector<Map::Output>& finish, ColumnNames& names) {
  const bool is_count = output.accumulator == Accumulator::Count;
  const Accumulator merge = is_count ? Accumulator::Sum : output.accumulator;
  const Type type = accumulated_type(merge, part->type);
  if (!is_count && type == output.column.type) {
    second.outputs.push_back({output.column, merge, part});
    return;
  }
  const ColumnRef merged = names.add(names[output.column.id], type);
  second.outputs.push_back({merged, merge, part});
  const ExprPtr narrowed = make_cast(make_column(merged), output.column.type);
  const ExprPtr zero = make_constant(Value::of(kBigInt, 0));
  finish.push_back({output.column, is_count ? make_coalesce({narrowed, zero}) : narrowed});
}

ExprPtr of_one_row(const Aggregate::Output& output) {
  if (output.accumulator != Accumulator::Count) {
    return make_cast(output.argument, output.column.type);
  }
  return make_case({make_is_null(output.argument), make_constant(Value::of(kBigInt, 0)),
                    make_constant(Value::of(kBigInt, 1))});
}

}  // namespace crosswind
