#include "exec/steps/table_scan.h"

#include <algorithm>

#include "exec/steps/lowering.h"
#include "exec/steps/selection.h"

namespace crosswind {

class TableScan::ScanReader : public Reader {
 public:
  ScanReader(const TableScan& scan, const Frame& frame)
      : scan_(scan),
        frame_(frame),
        kernels_(scan.execution_.kernels()),
        selection_(std::min<size_t>(scan.version_.rows(), Selection::kMaxRows), kernels_,
                   scan.execution_.budget()),
        sets_(scan.predicates_.sets.size()) {
    for (size_t i = 0; i < sets_.size(); ++i) {
      sets_[i].test = &scan.predicates_.sets[i];
    }
  }

  void open(size_t morsel) override {
    std::tie(next_row_, end_row_) = scan_.rows_of(morsel);
    done_ = total_ = 0;
  }

  size_t next() override {
    while (true) {
      while (done_ < total_) {
        if (const size_t rows = selection_.mask() != nullptr ? read_window() : read_listed();
            rows > 0) {
          return rows;
        }
      }
      if (next_row_ == end_row_) {
        return 0;
      }
      select_next_stretch();
    }
  }

  void report(OperatorProfile& profile) const override {
    profile.counters["rows_scanned"] += rows_scanned_;
    for (const SetCounts& set : sets_) {
      if (set.test->optional) {
        profile.counters["rows_dropped_by_join_filters"] += set.dropped;
      }
    }
  }

 private:
  // Recent rows count for more: both are halved at every stretch.
  struct SetCounts {
    double pass_rate() const { return (passed + 1) / (tested + 1); }

    const ScanPredicates::SetTest* test = nullptr;
    double tested = 0;
    double passed = 0;
    size_t skipped_stretches = 0;
    uint64_t dropped = 0;
  };

  ChunkReader chunk_of(size_t position) const {
    return {*scan_.columns_[position], partition_, kernels_};
  }

  void select_next_stretch() {
    const auto first_rows = scan_.version_.first_rows();
    partition_ = partition_of(scan_.version_, next_row_);
    first_ = next_row_ - first_rows[partition_];
    rows_ = std::min({end_row_, first_rows[partition_ + 1], next_row_ + Selection::kMaxRows}) -
            next_row_;
    next_row_ += rows_;
    done_ = total_ = 0;
    if (scan_.pruned_[partition_]) {
      return;
    }
    rows_scanned_ += rows_;
    selection_.reset(first_, rows_);
    test_ranges();
    test_sets();
    for (const auto& [position, pattern, negated] : scan_.predicates_.likes) {
      if (selection_.count() > 0) {
        selection_.keep_matches(chunk_of(position).chunk(), pattern, negated);
      }
    }
    for (const auto& [position, needles] : scan_.predicates_.needles) {
      if (selection_.count() > 0) {
        selection_.keep_candidates(chunk_of(position).chunk(), needles);
      }
    }
    if (selection_.count() > 0) {
      begin_output();
    }
  }

  void test_ranges() {
    const Partition& partition = *scan_.version_.partitions()[partition_];
    const auto reject_nulls = [&](size_t position) {
      if (partition.statistics(scan_.columns_[position]->index).nulls > 0) {
        selection_.keep_valid(chunk_of(position).chunk());
      }
    };
    for (const auto& like : scan_.predicates_.likes) {
      reject_nulls(like.column);
    }
    for (const auto& [position, wanted] : scan_.predicates_.ranges) {
      reject_nulls(position);
      const Range bounds = scan_.bounds_in(partition_, position);
      if (!bounds.empty() && !wanted.contains(bounds)) {
        const ChunkReader chunk = chunk_of(position);
        selection_.keep_range(packed(chunk), bounds, wanted);
      }
    }
  }

  // The most selective first. A join filter that drops little rests, and is tried again later.
  void test_sets() {
    constexpr double kUseless = 0.85;
    constexpr size_t kRest = 31;
    std::ranges::sort(sets_, {}, &SetCounts::pass_rate);
    for (SetCounts& set : sets_) {
      const auto& [position, values, optional, steady] = *set.test;
      const size_t before = selection_.count();
      if (before == 0 || (optional && !steady && set.tested > 0 && set.pass_rate() > kUseless &&
                          set.skipped_stretches++ < kRest)) {
        continue;
      }
      const ChunkReader chunk = chunk_of(position);
      const Partition& partition = *scan_.version_.partitions()[partition_];
      selection_.keep_members(packed(chunk), scan_.bounds_in(partition_, position),
                              partition.statistics(scan_.columns_[position]->index).sorted, values);
      set.skipped_stretches = 0;
      set.tested = set.tested / 2 + static_cast<double>(before);
      set.passed = set.passed / 2 + static_cast<double>(selection_.count());
      set.dropped += before - selection_.count();
    }
  }

  PackedIntegers packed(const ChunkReader& chunk) {
    return chunk.packed(first_, rows_, scratch_, scan_.execution_.budget());
  }

  // Where most rows pass, decoding all and compacting beats gathering.
  void begin_output() {
    bool by_window =
        selection_.mask() != nullptr && frame_.capacity() >= 64 && selection_.count() * 3 > rows_;
    readers_.clear();
    for (const Output& output : scan_.outputs_) {
      const bool read =
          output.column && (values_of(output) != nullptr || validity_of(output) != nullptr);
      readers_.push_back(read ? std::optional<ChunkReader>({*output.column, partition_, kernels_})
                              : std::nullopt);
      by_window = by_window && !(read && output.scalar.shape.physical() == Physical::String &&
                                 selection_.count() < rows_);
    }
    total_ = by_window ? rows_ : selection_.count();
    if (!by_window) {
      selection_.positions();
    }
  }

  void* values_of(const Output& output) const { return frame_.vector(output.scalar.value); }
  bool* validity_of(const Output& output) const {
    return output.scalar.valid == kTrue ? nullptr : frame_.vector<bool>(output.scalar.valid);
  }

  template <class RowAt>
  void write_row_ids(const Output& output, size_t count, RowAt row_at) const {
    const uint64_t start = scan_.version_.first_rows()[partition_] + first_;
    with_width(width_of(output.scalar.shape.physical()), [&]<class T>(T) {
      for (size_t i = 0; i < count; ++i) {
        static_cast<T*>(values_of(output))[i] = start + row_at(i);
      }
    });
  }

  size_t read_window() {
    const size_t start = done_;
    const size_t rows = std::min(frame_.capacity() / 64 * 64, rows_ - start);
    const uint64_t* mask = selection_.mask() + start / 64;
    const size_t kept = kernels_.count_bits(mask, mask_words(rows));
    done_ += rows;
    for (size_t i = 0; kept > 0 && i < readers_.size(); ++i) {
      const Output& output = scan_.outputs_[i];
      if (readers_[i]) {
        readers_[i]->read(first_ + start, rows, values_of(output), validity_of(output));
      } else if (values_of(output) != nullptr) {
        write_row_ids(output, rows, [&](size_t row) { return start + row; });
      }
      if (kept < rows && values_of(output) != nullptr) {
        kernels_.compact(values_of(output), width_of(output.scalar.shape.physical()), mask, rows);
      }
      if (kept < rows && validity_of(output) != nullptr) {
        kernels_.compact(validity_of(output), 1, mask, rows);
      }
    }
    return kept;
  }

  size_t read_listed() {
    const uint32_t* positions = selection_.positions() + done_;
    const size_t rows = std::min(frame_.capacity(), total_ - done_);
    done_ += rows;
    for (size_t i = 0; i < readers_.size(); ++i) {
      const Output& output = scan_.outputs_[i];
      if (readers_[i]) {
        readers_[i]->gather(first_, positions, rows, values_of(output), validity_of(output));
      } else if (values_of(output) != nullptr) {
        write_row_ids(output, rows, [&](size_t row) { return positions[row]; });
      }
    }
    return rows;
  }

  const TableScan& scan_;
  const Frame& frame_;
  const SimdKernels& kernels_;
  Selection selection_;
  std::vector<SetCounts> sets_;
  std::vector<std::optional<ChunkReader>> readers_;  // By output.
  Block scratch_;
  uint64_t rows_scanned_ = 0;
  uint64_t next_row_ = 0;  // The ids left in the morsel.
  uint64_t end_row_ = 0;
  size_t partition_ = 0;  // The current stretch.
  size_t first_ = 0;
  size_t rows_ = 0;
  size_t done_ = 0;  // Of its rows if they are read by window, and else of those listed.
  size_t total_ = 0;
};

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
          classify_predicates(execution, scan_, [this](size_t at) { return column_at(at); })) {}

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
    const auto test =
        std::ranges::find(predicates_.ranges, position, &ScanPredicates::RangeTest::column);
    if (test != predicates_.ranges.end() && !test->range.empty()) {
      output.column->shape.range = test->range;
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
  return std::ranges::any_of(predicates_.ranges, [&](const ScanPredicates::RangeTest& test) {
    return test.range.intersect(bounds_in(partition, test.column)).empty();
  });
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
  const size_t morsel_size = execution_.morsel_size(version_.rows());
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

std::unique_ptr<Reader> TableScan::reader(const Frame& frame, size_t /*worker*/) {
  return std::make_unique<ScanReader>(*this, frame);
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
  stream.filter_by(source->untested_predicates());
  return stream;
}

}  // namespace crosswind
