// COUNT, MIN and MAX from statistics. Those still count deleted rows, cut long text short, and for
// a file are only what its writer claims, so each answer has to be shown to be exact.
#include <algorithm>

#include "optimizer/prune/prune.h"
#include "optimizer/rewrite/editing.h"
#include "plan/pruning.h"
#include "plan/recording.h"
#include "storage/zone_map.h"

namespace crosswind {
namespace {

// The fully matching partitions of a table.
struct Rows {
  const Table& table;
  std::vector<size_t> partitions;

  const Partition& at(size_t partition) const { return *table.version->partitions()[partition]; }
};

// Of the values of a column, or with none of the rows.
std::optional<Value> count(const Rows& rows, std::optional<size_t> column, Type type) {
  uint64_t total = 0;
  for (const size_t partition : rows.partitions) {
    const uint32_t nulls = column ? rows.at(partition).statistics(*column).nulls : 0;
    if (nulls > 0 && rows.table.deleted_in(partition) != nullptr) {
      return std::nullopt;
    }
    total += rows.table.live_rows_in(partition) - nulls;
  }
  return Value::of(type, total);
}

// Exact if a partition that has lost no row has the best bound, and that bound is a whole value.
std::optional<Value> extreme(const Rows& rows, size_t column, bool greatest, Type type) {
  const ZoneMap& zones = rows.table.version->zones(column);
  const auto rank = [&](size_t partition) {
    const Range& keys = zones[partition].keys;
    return std::tuple(keys.empty(), greatest ? ~keys.max : keys.min,
                      rows.table.deleted_in(partition) != nullptr);
  };
  const auto best = std::ranges::min_element(rows.partitions, {}, rank);
  if (best == rows.partitions.end() || zones[*best].keys.empty()) {
    return Value::null(type);
  }
  const ChunkStatistics& bounds = rows.at(*best).statistics(column);
  const std::string& text = greatest ? bounds.max_text : bounds.min_text;
  if (rows.table.deleted_in(*best) != nullptr || text.size() >= ChunkStatistics::kBoundBytes) {
    return std::nullopt;
  }
  return type == kVarchar  ? Value::text(text)
         : type.is_float() ? Value::real(greatest ? bounds.max_double : bounds.min_double, type)
                           : Value::of(type, greatest ? bounds.range.max : bounds.range.min);
}

std::optional<Value> answer(const Aggregate::Output& output, const Scan& scan, const Rows& rows) {
  const Expr& argument = *output.argument;
  const Type type = output.column.type;
  const bool counts = output.accumulator == Accumulator::Count;
  if (counts && argument.kind == ExprKind::Constant && !argument.constant.is_null()) {
    return count(rows, {}, type);
  }
  const size_t column = argument.kind == ExprKind::Column ? index_in_table(scan, argument.column)
                                                          : TableColumn::kRowId;
  if (column == TableColumn::kRowId) {
    return std::nullopt;
  }
  if (counts) {
    return count(rows, column, type);
  }
  // Intervals are not ordered as they are stored.
  return type == kInterval ? std::nullopt
                           : extreme(rows, column, output.accumulator == Accumulator::Max, type);
}

bool is_in_statistics(const Aggregate::Output& output) {
  return !output.distinct &&
         (output.accumulator == Accumulator::Count || output.accumulator == Accumulator::Min ||
          output.accumulator == Accumulator::Max);
}

NodePtr answered(const NodePtr& node, QueryContext& context) {
  const auto* aggregate = node->as<Aggregate>();
  const auto* scan = aggregate != nullptr ? node->inputs[0]->as<Scan>() : nullptr;
  if (scan == nullptr || !aggregate->keys.empty() || scan->table->version->is_external() ||
      !std::ranges::all_of(aggregate->outputs, is_in_statistics) ||
      (!scan->predicates.empty() && !prunes_when_planning(context.settings()))) {
    return node;
  }
  Rows rows{*scan->table};
  for (size_t partition = 0; const Verdict verdict : judge_partitions(*scan, {}, context)) {
    if (verdict == Verdict::Tested) {
      return node;
    }
    if (verdict == Verdict::Matching) {
      rows.partitions.push_back(partition);
    }
    ++partition;
  }
  Values values;
  std::vector<Value>& row = values.rows.emplace_back();
  for (const Aggregate::Output& output : aggregate->outputs) {
    values.columns.push_back(output.column);
    if (std::optional<Value> value = answer(output, *scan, rows)) {
      row.push_back(std::move(*value));
    }
  }
  if (row.size() < values.columns.size()) {
    row.clear();
  }
  settle_answer(*aggregate, *scan, context.settings(), row);
  return row.size() == values.columns.size() ? make_node(std::move(values)) : node;
}

}  // namespace

std::vector<NodePtr> answer_from_metadata(Plan& plan, QueryContext& context) {
  std::vector<NodePtr> replaced;
  if (prunes_by("metadata", context.settings())) {
    rewrite::rewrite_bottom_up(plan, [&](const NodePtr& node) {
      NodePtr result = answered(node, context);
      if (result != node) {
        replaced.push_back(node);
      }
      return result;
    });
  }
  return replaced;
}

}  // namespace crosswind
