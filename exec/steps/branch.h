// A branch is a small pipeline that a step of another runs on single batches, when it sees fit.
//
// The executor prepares it like any other pipeline. So a step can skip or reorder its branches
// between batches, whether they are vectorized or compiled. Their time counts as that step's.
#pragma once

#include <vector>

#include "exec/steps/stream.h"

namespace crosswind {

// Some rows of the batch in a frame.
struct BatchView {
  const Frame* frame = nullptr;
  size_t rows = 0;
  const uint32_t* positions = nullptr;  // Null for the first so many.
};

// Carries columns from the frame of one pipeline to that of another.
class Crossing {
 public:
  // The two have one physical type, and `to` is in fresh slots.
  void add(const Scalar& from, const Scalar& to);
  std::vector<Slot> sources() const;
  // Gives the number of rows.
  size_t copy(const BatchView& batch, const Frame& to) const;

 private:
  struct Link {
    Slot from;
    Slot to;
    size_t width;
  };

  std::vector<Link> links_;
};

// A source within a chain or a branch. `fill` is as Reader::next().
std::shared_ptr<Source> source_of(std::function<size_t(const Frame&, size_t worker)> fill);

class Branch {
 public:
  explicit Branch(const Stream& parent);
  Branch(const Branch&) = delete;

  // Until it is finished. Its source gives the batch that run() is given, unless it is replaced.
  Stream& stream() { return stream_; }
  // Makes a value of the parent a column here.
  void take(ColumnId id, const Scalar& value);
  // The parent's slots that it takes.
  std::vector<Slot> inputs() const { return crossing_.sources(); }

  void finish_in(std::shared_ptr<Sink> sink, const std::vector<Slot>& read_by_sink = {});
  // Ends it so that the slots can be read after a run, which must give at most one batch.
  void finish_with(const std::vector<Slot>& results);

  // Opens a morsel of its source and sink. The first is open from the start.
  void open(size_t worker, size_t morsel);
  // Gives the rows that hold the results, if it has any.
  BatchView run(size_t worker, const BatchView& input = {});

 private:
  class ResultSink;

  struct alignas(kThreadAlignment) Thread {
    std::unique_ptr<PipelineThread> state;
    MorselRunner runner;
    BatchView input;
    BatchView output;
  };

  Execution& execution_;
  Stream stream_;
  Crossing crossing_;
  std::unique_ptr<Pipeline> pipeline_;
  PreparedPipeline prepared_;
  std::vector<Thread> threads_;
};

}  // namespace crosswind
