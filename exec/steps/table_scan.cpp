#include "exec/steps/table_scan.h"

#include <algorithm>

#include "exec/steps/lowering.h"

namespace crosswind {

size_t partition_of(const TableVersion& version, uint64_t row) {
  return std::ranges::upper_bound(version.first_rows(), row) - version.first_rows().begin() - 1;
}

TableScan::TableScan(Execution& execution, const Node& node)
    : execution_(execution),
      node_(node),
      scan_(*node.as<Scan>()),
      version_(*scan_.table->version),
      columns_(scan_.columns.size()),
      predicates_(
          classify_predicates(execution, node, [this](size_t at) { return column_at(at); })) {}

const StoredColumn* TableScan::column_at(size_t position) {
  const auto& [column, index] = scan_.columns[position];
  if (index == TableColumn::kRowId) {
    return nullptr;
  }
  std::optional<StoredColumn>& stored = columns_[position];
  return stored ? &*stored : &stored.emplace(version_, index, column.type);
}

Scalar TableScan::output(Program& program, size_t position) {
  Output output;
  Shape shape{kBigInt, {0, std::max<Int128>(version_.rows(), 1) - 1}};
  if (const StoredColumn* stored = column_at(position)) {
    output.column = *stored;
    if (const std::optional<Range> range = predicates_.range_of(position);
        range && !range->empty()) {
      output.column->shape.range = *range;
      output.column->shape.nullable = false;
    }
    shape = output.column->shape;
  }
  output.scalar = Scalar::fresh(program, shape);
  return outputs_.emplace_back(std::move(output)).scalar;
}

bool TableScan::is_clustered(size_t position) const {
  constexpr double kLongestMeanRun = 4096;
  const size_t index = scan_.columns[position].index;
  if (index == TableColumn::kRowId || !scan_.columns[position].column.type.stored_as_integer()) {
    return false;
  }
  const ColumnStatistics& statistics = version_.statistics(index);
  return statistics.sorted &&
         statistics.distinct_estimate * kLongestMeanRun >= static_cast<double>(version_.rows());
}

Range TableScan::bounds_in(size_t partition, size_t position) const {
  const StoredColumn& column = *columns_[position];
  if (column.dictionary == nullptr) {
    return version_.partitions()[partition]->statistics(column.index).range;
  }
  const std::vector<int32_t>& codes = column.dictionary->translations[partition];
  if (codes.empty()) {
    return column.shape.range;
  }
  return {codes.front(), codes.back()};
}

bool TableScan::is_pruned(size_t partition) const {
  const auto rules_out_range = [&](const ScanPredicates::RangeTest& test) {
    return test.range.intersect(bounds_in(partition, test.column)).empty();
  };
  const auto rules_out_bounds = [&](const ScanPredicates::BoundsTest& test) {
    const auto& [column, index] = scan_.columns[test.column];
    return !may_share_values(column.type, test.bounds,
                             version_.partitions()[partition]->statistics(index));
  };
  return std::ranges::any_of(predicates_.ranges, rules_out_range) ||
         std::ranges::any_of(predicates_.bounds, rules_out_bounds);
}

// The first row from `row` on whose aligned column differs from that of the row before `row`.
uint64_t TableScan::end_of_run(uint64_t row) const {
  const StoredColumn& column = *columns_[*aligned_];
  const auto value_at = [&](uint64_t id) {
    const size_t partition = partition_of(version_, id);
    const auto position = static_cast<uint32_t>(id - version_.first_rows()[partition]);
    Int128 bytes = 0;
    ChunkReader(column, partition, execution_.kernels()).gather(0, &position, 1, &bytes, nullptr);
    return bytes;
  };
  const Int128 value = value_at(row - 1);
  uint64_t step = 1;
  while (step > 0) {
    const bool same = row + step <= version_.rows() && value_at(row + step - 1) == value;
    row += same ? step : 0;
    step = same ? step * 2 : step / 2;
  }
  return row;
}

size_t TableScan::split() {
  const auto first_rows = version_.first_rows();
  const size_t partitions = version_.partitions().size();
  // A file's row group is decoded when it is first read, so threads that shared one would wait.
  const size_t morsel_size = version_.is_external() && partitions >= execution_.threads()
                                 ? version_.rows()
                                 : execution_.morsel_size(version_.rows());
  const bool prunes = execution_.context.settings().text(kPruning) != "off";
  for (size_t partition = 0; partition < partitions; ++partition) {
    pruned_.push_back(prunes && is_pruned(partition));
    const uint64_t end = first_rows[partition + 1];
    for (uint64_t row = first_rows[partition]; row < end && !pruned_.back(); row += morsel_size) {
      morsels_.emplace_back(row, std::min(row + morsel_size, end));
    }
  }
  OperatorProfile& profile = execution_.profile_of(node_);
  profile.counters["partitions"] = partitions;
  profile.counters["partitions_read"] = std::ranges::count(pruned_, false);
  return morsels_.size();
}

// A run belongs to the morsel in which it starts, or to the first after that which was not pruned.
std::pair<uint64_t, uint64_t> TableScan::rows_of(size_t morsel) const {
  const auto [first, end] = morsels_[morsel];
  if (!aligned_) {
    return {first, end};
  }
  return {morsel == 0 ? first : std::max(first, end_of_run(morsels_[morsel - 1].second)),
          end_of_run(end)};
}

Stream lower_scan(Execution& execution, const Node& node, const ColumnSet& /*needed*/) {
  const Scan& scan = *node.as<Scan>();
  const auto source = std::make_shared<TableScan>(execution, node);
  Stream stream(execution, node, scan.table->version->rows());
  stream.set_source(source);
  for (size_t position = 0; position < scan.columns.size(); ++position) {
    const ColumnId id = scan.columns[position].column.id;
    stream.define(id,
                  [=, &program = stream.program()] { return source->output(program, position); });
    if (source->is_clustered(position)) {
      stream.clustering[id] = [=] { source->align_morsels(position); };
    }
  }
  stream.filter_by(source->predicates().rest);
  for (const HashedTest& test : source->predicates().hashed) {
    filter_by(stream, test);
  }
  return stream;
}

}  // namespace crosswind
