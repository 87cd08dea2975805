#include "engine/bundle/summary.h"

#include <algorithm>
#include <limits>

#include "catalog/delete_vector.h"
#include "catalog/table_order.h"
#include "core/error.h"
#include "optimizer/estimate/histogram.h"
#include "plan/recording.h"

namespace crosswind {
namespace {

void widen(std::optional<ValueBounds>& hull, const std::optional<ValueBounds>& more) {
  if (hull && more) {
    hull = {std::min(hull->least, more->least, precedes),
            std::max(hull->greatest, more->greatest, precedes)};
  } else if (more) {
    hull = more;
  }
}

std::optional<ValueBounds> bounds_in(const Partition& partition, size_t column, Type type) {
  const ChunkStatistics& chunk = partition.statistics(column);
  // Intervals are not ordered as they are stored, and a frame bounds only its integers.
  if (chunk.nulls == partition.rows() || type == kInterval ||
      (partition.source() != nullptr && !type.stored_as_integer())) {
    return std::nullopt;
  }
  if (type == kVarchar) {
    return ValueBounds{Value::text(chunk.min_text), Value::text(chunk.max_text)};
  }
  if (type.is_float()) {
    return ValueBounds{Value::real(chunk.min_double, type), Value::real(chunk.max_double, type)};
  }
  const Range range = chunk.range.intersect(type.range());
  return ValueBounds{Value::of(type, range.min), Value::of(type, range.max)};
}

void add_bounds(const Table& table, size_t column, uint64_t least_values, ColumnSummary& summary) {
  std::vector<ChunkSummary*> small;
  std::optional<ValueBounds> shared;
  uint64_t shared_values = 0;
  for (size_t i = 0; const auto& partition : table.version->partitions()) {
    ChunkSummary& chunk = summary.chunks[i];
    auto bounds = bounds_in(*partition, column, table.definition.columns[column].type);
    // At worst each deleted row had a value.
    const uint32_t live = table.live_rows_in(i++);
    const uint32_t values = live - std::min(chunk.nulls, live);
    if (values >= least_values) {
      chunk.bounds = std::move(bounds);
    } else if (bounds) {
      small.push_back(&chunk);
      widen(shared, bounds);
      shared_values += values;
    }
  }
  if (shared_values >= least_values) {
    std::ranges::for_each(small, [&](ChunkSummary* chunk) { chunk->bounds = shared; });
  }
}

ColumnSummary summarize_column(const Table& table, size_t column, bool is_read,
                               BundleOptions form) {
  const TableVersion& version = *table.version;
  const ColumnStatistics& statistics = version.statistics(column);
  ColumnSummary summary{.is_read = is_read,
                        .distinct = statistics.distinct_estimate,
                        .sorted = ascends_in_each_shard(table, column),
                        .has_dictionary = version.dictionary(column) != nullptr};
  for (const auto& partition : version.partitions()) {
    const ChunkStatistics& chunk = partition->statistics(column);
    summary.chunks.push_back({chunk.nulls, chunk.sorted});
  }
  if (is_read && !form.anonymous) {
    add_bounds(table, column, form.samples ? 0 : kLeastBoundedValues, summary);
  }
  if (form.samples) {
    const Column& sample = version.sample(column);
    for (size_t row = 0; row < sample.size(); ++row) {
      summary.sample.push_back(sample.at(row));
    }
  }
  return summary;
}

// Marks the partitions of a frame as such.
class AbsentSource : public ChunkSource {
 public:
  explicit AbsentSource(std::shared_ptr<ChunkCache> cache) : cache_(std::move(cache)) {}

  std::shared_ptr<ChunkCache> cache() const override { return cache_; }
  Block read(uint64_t /*partition*/, size_t /*column*/, uint32_t /*rows*/) const override {
    fail();
  }
  double distinct_estimate(size_t /*column*/) const override { fail(); }

 private:
  [[noreturn]] static void fail() { throw InternalError("a frame in a bundle was read"); }

  std::shared_ptr<ChunkCache> cache_;
};

// With no bounds, any value may occur.
ChunkStatistics chunk_statistics(const ChunkSummary& chunk,
                                 const std::optional<ValueBounds>& bounds, uint32_t rows,
                                 Type type) {
  ChunkStatistics statistics{.nulls = chunk.nulls, .sorted = chunk.sorted};
  if (chunk.nulls == rows) {
    return statistics;
  }
  using Double = std::numeric_limits<double>;
  if (type == kVarchar) {
    statistics.min_text = bounds ? bounds->least.as_text() : "";
    statistics.max_text =
        bounds ? bounds->greatest.as_text() : std::string(ChunkStatistics::kBoundBytes, '\xff');
  } else if (type.is_float()) {
    statistics.min_double = bounds ? bounds->least.as_double() : -Double::infinity();
    statistics.max_double = bounds ? bounds->greatest.as_double() : Double::quiet_NaN();
  } else {
    statistics.range =
        bounds ? Range{bounds->least.as_integer(), bounds->greatest.as_integer()} : type.range();
  }
  return statistics;
}

// Adds the column to each partition's directory.
ColumnDescription describe(const ColumnSummary& column, Type type,
                           std::vector<PartitionDirectory>& directories) {
  ColumnDescription description{{.sorted = column.sorted, .distinct_estimate = column.distinct},
                                column.has_dictionary,
                                Column(type)};
  const std::optional<ValueBounds> hull = bounds_of(column);
  if (hull && type.stored_as_integer()) {
    description.statistics.range = {hull->least.as_integer(), hull->greatest.as_integer()};
  }
  for (size_t i = 0; i < directories.size(); ++i) {
    const ChunkSummary& chunk = column.chunks[i];
    description.statistics.nulls += chunk.nulls;
    directories[i].columns.push_back(
        {.statistics = chunk_statistics(chunk, chunk.bounds ? chunk.bounds : hull,
                                        directories[i].rows, type)});
  }
  for (const Value& value : column.sample) {
    description.sample.append(value);
  }
  return description;
}

// Which rows they were has no bearing on a plan.
std::shared_ptr<const DeleteVector> first_rows_deleted(const PartitionSummary& partition) {
  if (partition.deleted == 0) {
    return nullptr;
  }
  std::vector<std::byte> bits(DeleteVector(partition.rows).bytes().size());
  std::fill_n(bits.begin(), partition.deleted / 8, std::byte{0xff});
  bits[partition.deleted / 8] = static_cast<std::byte>((1 << partition.deleted % 8) - 1);
  return std::make_shared<const DeleteVector>(partition.rows, bits);
}

}  // namespace

uint64_t TableSummary::rows() const {
  uint64_t total = 0;
  for (const PartitionSummary& partition : partitions) {
    total += partition.rows;
  }
  return total;
}

std::optional<ValueBounds> bounds_of(const ColumnSummary& column) {
  std::optional<ValueBounds> hull;
  for (const ChunkSummary& chunk : column.chunks) {
    widen(hull, chunk.bounds);
  }
  return hull;
}

TableSummary summarize(const Table& table, const std::set<size_t>& read, BundleOptions form) {
  TableSummary summary{.identity = digest_of(table.definition),
                       .is_external = table.version->is_external()};
  if (!form.anonymous) {
    summary.definition = table.definition;
    summary.definition.defaults.clear();  // They are values of rows, and no query needs them.
  }
  for (size_t i = 0; const auto& partition : table.version->partitions()) {
    summary.partitions.push_back({partition->rows(), partition->rows() - table.live_rows_in(i),
                                  table.shards.empty() ? 0 : table.shards[i]});
    ++i;
  }
  for (size_t column = 0; column < table.definition.columns.size(); ++column) {
    if (read.contains(column) ||
        (!form.anonymous && table.definition.columns[column].refusal.empty())) {
      summary.columns[column] =
          summarize_column(table, column, form.samples || read.contains(column), form);
    }
  }
  return summary;
}

TablePtr stand_in_for(const TableSummary& summary, TableDefinition definition) {
  Table table{std::move(definition)};
  std::vector<PartitionDirectory> directories;
  for (const PartitionSummary& partition : summary.partitions) {
    directories.push_back({.rows = partition.rows});
    directories.back().columns.reserve(table.definition.columns.size());
    table.deleted.push_back(first_rows_deleted(partition));
    if (!table.definition.segmentation.keys.empty()) {
      table.shards.push_back(partition.shard);
    }
  }
  if (std::ranges::none_of(summary.partitions, &PartitionSummary::deleted)) {
    table.deleted.clear();
  }
  const ColumnSummary unknown{.distinct = static_cast<double>(summary.rows()),
                              .chunks = std::vector<ChunkSummary>(directories.size())};
  std::vector<ColumnDescription> columns;
  for (const ColumnDefinition& column : table.definition.columns) {
    const auto known = summary.columns.find(columns.size());
    columns.push_back(describe(known != summary.columns.end() ? known->second : unknown,
                               column.type, directories));
  }
  const auto cache = std::make_shared<ChunkCache>(0);
  const auto source = std::make_shared<const AbsentSource>(cache);
  Partitions partitions;
  for (PartitionDirectory& directory : directories) {
    const size_t number = partitions.size();
    partitions.push_back(
        summary.is_external
            ? std::make_shared<const Partition>(source, number, std::move(directory))
            : std::make_shared<const Partition>(cache, number, std::move(directory)));
  }
  table.version = std::make_shared<const TableVersion>(std::move(partitions), std::move(columns));
  return std::make_shared<const Table>(std::move(table));
}

}  // namespace crosswind
