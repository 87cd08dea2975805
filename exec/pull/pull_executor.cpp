#include "exec/pull/pull_executor.h"

namespace crosswind {
namespace {

class Iterator {
 public:
  virtual ~Iterator() = default;
  // Forgets what is left of the last morsel.
  virtual void open() = 0;
  // Leaves the next batch in the thread's frame and gives its rows; zero ends the morsel.
  virtual size_t next() = 0;
};

class SourceIterator : public Iterator {
 public:
  explicit SourceIterator(PipelineThread& thread) : thread_(thread) {}

  void open() override {}
  size_t next() override { return thread_.read(); }

 private:
  PipelineThread& thread_;
};

// For a step that gives at most one batch for each that it takes.
class StepIterator : public Iterator {
 public:
  StepIterator(PipelineThread& thread, size_t step, std::unique_ptr<Iterator> input)
      : thread_(thread), step_(step), input_(std::move(input)) {}

  void open() override { input_->open(); }

  size_t next() override {
    while (const size_t rows = input_->next()) {
      if (const size_t left = thread_.apply(step_, rows)) {
        return left;
      }
    }
    return 0;
  }

 protected:
  PipelineThread& thread_;
  size_t step_;
  std::unique_ptr<Iterator> input_;
};

class ExpandIterator : public StepIterator {
 public:
  using StepIterator::StepIterator;

  void open() override {
    thread_.begin_expansion(step_, 0);
    input_->open();
  }

  size_t next() override {
    while (true) {
      if (const size_t copies = thread_.expand(step_)) {
        return copies;
      }
      const size_t rows = input_->next();
      if (rows == 0) {
        return 0;
      }
      thread_.begin_expansion(step_, rows);
    }
  }
};

std::unique_ptr<Iterator> make_tree(PipelineThread& thread) {
  std::unique_ptr<Iterator> root = std::make_unique<SourceIterator>(thread);
  const std::vector<Step>& steps = thread.pipeline().steps;
  for (size_t step = 0; step < steps.size(); ++step) {
    root = steps[step].as<ExpandStep>()
               ? std::make_unique<ExpandIterator>(thread, step, std::move(root))
               : std::make_unique<StepIterator>(thread, step, std::move(root));
  }
  return root;
}

}  // namespace

PreparedPipeline prepare_pull(const Pipeline& /*pipeline*/, QueryContext& /*context*/) {
  return [](PipelineThread& thread) -> MorselRunner {
    return [&thread, root = std::shared_ptr(make_tree(thread))] {
      root->open();
      while (const size_t rows = root->next()) {
        if (!thread.deliver(rows)) {
          return;
        }
      }
    };
  };
}

}  // namespace crosswind
