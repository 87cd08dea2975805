// Lowers partial groupings, which hold up no pipeline and merge nothing between threads.
//
// Each thread puts its rows into a table. When that is full, or the input ends, the groups go on
// to the next pipeline of the chain. If they were too many for the rows that went in, the grouping
// rests, and each row goes on at once as a group of its own.
#include <algorithm>
#include <utility>

#include "exec/steps/aggregate.h"
#include "exec/steps/benefit_watch.h"
#include "exec/steps/branch.h"
#include "exec/steps/lowering.h"
#include "plan/partial_aggregates.h"
#include "plan/pushdown_setting.h"

namespace crosswind {
namespace {

constexpr double kMostGroupsPerRow = 0.6;
// A table is small enough for the cache, unless all groups are expected to fit a larger one.
constexpr size_t kGroupsOfSmallTable = 6000;
constexpr size_t kLargestTableBytes = size_t{16} << 20;
constexpr double kRowsPerGroupOfLargeTable = 4;

class PartialGrouping : public Sink {
 public:
  PartialGrouping(Stream& stream, const Node& node, const ColumnSet& needed)
      : execution_(stream.execution()), filling_(stream), reading_(stream) {
    const bool adapts =
        node.as<Aggregate>()->may_rest || pushdown_policy(execution_.context.settings()).pauses;
    threads_.resize(execution_.threads(),
                    {BenefitWatch(adapts ? kMostGroupsPerRow : 1, execution_.context.settings())});
    const Aggregate aggregate = take_input(stream, *node.as<Aggregate>(), needed);
    table_ = group_between(
        filling_.stream(), reading_.stream(), aggregate, needed, [this](uint32_t stride) {
          return read_rows(reading_.stream(), 0, stride, [this](size_t batch, size_t worker) {
            return threads_[worker].batches[batch];
          });
        });
    filling_.finish_in(table_);
    most_groups_ = most_groups(node.estimate.rows, stream.size.expected.rows);
    for (const ColumnRef key : aggregate.keys) {
      add_output(stream, key.id, stream.column(key.id));
    }
    for (const Aggregate::Output& output : aggregate.outputs) {
      const Scalar of_row = stream.emitter().value(of_one_row(output));
      add_output(stream, output.column.id, of_row);
      if (heeds_duplicates(output.accumulator)) {
        addends_.emplace(output.column.id, of_row.shape.range);
      }
    }
  }

  // Ends the stream's pipeline in `self`, and starts the one that takes the groups.
  static void chain(const std::shared_ptr<PartialGrouping>& self, Stream& stream) {
    std::vector<Slot> read = self->filling_.inputs();
    for (const Output& output : self->outputs_) {
      read.insert(read.end(), {output.of_row.value, output.of_row.valid});
    }
    stream.chain(self, read);
    stream.addends = self->addends_;
    for (const auto& [id, of_row, of_group] : self->outputs_) {
      const Scalar column = Scalar::fresh(stream.program(), of_row.shape);
      self->rows_out_.add(of_row, column);
      self->groups_out_.add(of_group, column);
      stream.define(id, column);
    }
    self->reading_.finish_with(self->groups_out_.sources());
    stream.set_source(
        source_of([self](const Frame& frame, size_t worker) { return self->give(frame, worker); }));
    stream.after_run([self, &profile = stream.execution().profile_of(stream.owner())] {
      for (const Thread& thread : self->threads_) {
        thread.watch.add_to(profile.steps["partial grouping"]);
      }
    });
  }

  void open(size_t /*worker*/, size_t /*morsel*/) override {}

  bool consume(size_t worker, const Frame& frame, size_t rows) override {
    Thread& thread = threads_[worker];
    if (thread.watch.rests(rows)) {
      thread.passing = {&frame, rows};
      return true;
    }
    if (std::exchange(thread.spent, false)) {
      filling_.open(worker, 0);
    }
    filling_.run(worker, {&frame, rows});
    thread.rows_in += rows;
    return true;
  }

  bool hands_over(size_t worker, bool last) override {
    Thread& thread = threads_[worker];
    if (thread.rows_in > 0 && (last || table_->rows_of(worker).rows >= most_groups_)) {
      thread.batches = divide(table_->lanes_of(worker), table_->stride(), execution_.batch_size());
      thread.spent = true;
      return true;
    }
    return thread.passing.rows > 0;
  }

  size_t bytes() const override { return table_->bytes(); }

 private:
  // A column in the input's frame and in that of `reading_`, in one shape.
  struct Output {
    ColumnId id;
    Scalar of_row;
    Scalar of_group;
  };

  struct Thread {
    BenefitWatch watch;
    BatchView passing;
    std::vector<std::vector<RowSpan>> batches;  // Of the groups that are on their way out.
    size_t next_batch = 0;
    size_t rows_in = 0;  // Since the table was last emptied.
    size_t rows_out = 0;
    bool spent = false;  // The table holds groups that have been handed over.
  };

  // Arguments are computed before the ways part. Each stands in for its output, under the same id.
  Aggregate take_input(Stream& stream, Aggregate aggregate, const ColumnSet& needed) {
    std::erase_if(aggregate.outputs,
                  [&](const Aggregate::Output& one) { return !needed.contains(one.column.id); });
    for (const ColumnRef key : aggregate.keys) {
      filling_.take(key.id, stream.column(key.id));
    }
    for (Aggregate::Output& output : aggregate.outputs) {
      if (output.argument->kind == ExprKind::Constant) {
        continue;
      }
      const Scalar value = stream.emitter().value(output.argument);
      stream.define(output.column.id, value);
      filling_.take(output.column.id, value);
      output.argument = make_column({output.column.id, output.argument->type});
    }
    return aggregate;
  }

  size_t most_groups(double groups, double rows) const {
    if (table_->design().kind == GroupTable::Kind::Direct) {
      return SIZE_MAX;
    }
    const double room = static_cast<double>(kLargestTableBytes) / table_->stride();
    const double rows_of_thread = rows / static_cast<double>(execution_.threads());
    const bool fits = groups <= room && groups * kRowsPerGroupOfLargeTable <= rows_of_thread;
    const size_t small =
        std::min<size_t>(kGroupsOfSmallTable, execution_.context.settings().number(kMorselSize));
    return std::max(small, static_cast<size_t>(fits ? 1.5 * groups : 0));
  }

  void add_output(Stream& stream, ColumnId id, const Scalar& of_row) {
    const Scalar of_group = reading_.stream().column(id);
    Shape shape = merge(of_row.shape, of_group.shape);
    shape.nullable = of_row.valid != kTrue || of_group.valid != kTrue;
    outputs_.push_back({id, stream.emitter().reshape(of_row, shape),
                        reading_.stream().emitter().reshape(of_group, shape)});
  }

  size_t give(const Frame& frame, size_t worker) {
    Thread& thread = threads_[worker];
    while (thread.next_batch < thread.batches.size()) {
      reading_.open(worker, thread.next_batch++);
      if (const size_t rows = groups_out_.copy(reading_.run(worker), frame)) {
        thread.rows_out += rows;
        return rows;
      }
    }
    if (std::exchange(thread.next_batch, 0) > 0) {
      thread.batches.clear();
      thread.watch.note(std::exchange(thread.rows_in, 0), std::exchange(thread.rows_out, 0));
    }
    return rows_out_.copy(std::exchange(thread.passing, {}), frame);
  }

  Execution& execution_;
  Branch filling_;  // From the input into the table.
  Branch reading_;  // From the table, a batch at a time.
  std::shared_ptr<GroupTable> table_;
  size_t most_groups_ = 0;
  std::vector<Output> outputs_;
  std::map<ColumnId, Range> addends_;
  Crossing rows_out_;
  Crossing groups_out_;
  std::vector<Thread> threads_;
};

}  // namespace

Stream lower_partial_grouping(Execution& execution, const Node& node, const ColumnSet& needed) {
  Stream stream = lower_input(execution, node, 0, {});
  PartialGrouping::chain(std::make_shared<PartialGrouping>(stream, node, needed), stream);
  return stream;
}

}  // namespace crosswind
