// Gives each reader of a shared sub-plan a copy of its own, where that costs less than storing the
// rows and reading them again: if the sub-plan is cheap beside its output, or if each reader's
// predicates leave it little to do. A copy is also within reach of join filters.
#include <algorithm>
#include <unordered_map>

#include "optimizer/rewrite/pushdown.h"
#include "optimizer/rewrite/rewrites.h"
#include "optimizer/rewrite/shared_plans.h"

namespace crosswind::rewrite {
namespace {

// Rough nanoseconds, for each row or each value of it.
constexpr double kScanValue = 0.3;
constexpr double kJoinRow = 4;
constexpr double kGroupRow = 15;
constexpr double kStoreValue = 2;
constexpr double kReadValue = 0.5;
// Sub-plans read each other, so copies of copies could make a plan grow exponentially.
constexpr size_t kMostCopiedOperators = 2'000;

// Whether two runs give the very same rows. A choice among ties may differ, and so may the last
// digits of a sum of doubles.
bool is_repeatable(const NodePtr& node) {
  const auto is_exact = [](const Aggregate::Output& output) {
    return output.accumulator == Accumulator::Count || output.accumulator == Accumulator::Min ||
           output.accumulator == Accumulator::Max ||
           (output.accumulator == Accumulator::Sum && !output.column.type.is_float());
  };
  const auto* aggregate = node->as<Aggregate>();
  return (node->inputs.empty() || node->as<Filter>() || node->as<Map>() || node->as<Join>() ||
          node->as<UnionAll>() ||
          (aggregate && std::ranges::all_of(aggregate->outputs, is_exact))) &&
         std::ranges::all_of(node->inputs, is_repeatable);
}

size_t operators_in(const Node& node) {
  size_t count = 1;
  for (const NodePtr& input : node.inputs) {
    count += operators_in(*input);
  }
  return count;
}

class Copying {
 public:
  explicit Copying(Context& context) : context_(context), readers_(context.plan.shared.size()) {}

  // Takes the root first, and each sub-plan after all that read it.
  void visit(const NodePtr& root) {
    const std::vector<NodePtr>& shared = context_.plan.shared;
    const size_t index = std::ranges::find(shared, root) - shared.begin();
    if (index == shared.size() || !copy(root, readers_[index])) {
      collect_readers(root, readers_);
    }
  }

  NodePtr with_copies(const NodePtr& node) const {
    const auto copy = copies_.find(node);
    return copy != copies_.end()
               ? with_copies(copy->second)
               : map_inputs(node, [&](const NodePtr& input) { return with_copies(input); });
  }

 private:
  bool copy(const NodePtr& sub_plan, const std::vector<SharedReader>& readers) {
    const size_t operators = readers.size() * operators_in(*sub_plan);
    if (copied_operators_ + operators > kMostCopiedOperators || !is_repeatable(sub_plan) ||
        std::ranges::any_of(readers, [](const auto& reader) { return reader.scan->pinned; })) {
      return false;
    }
    const double rows = context_.estimator.rows(sub_plan);
    double saving = work_of(sub_plan);
    size_t width = 1;
    std::vector<NodePtr> copies;
    for (const SharedReader& reader : readers) {
      const NodePtr own = read_directly(*reader.scan, duplicate(sub_plan, context_.plan.names));
      copies.push_back(filtered(own, reader.predicates, context_.analysis));
      width = std::max(width, reader.scan->columns.size());
      saving += rows * static_cast<double>(reader.scan->columns.size()) * kReadValue -
                work_of(copies.back());
    }
    if (saving + rows * static_cast<double>(width) * kStoreValue <= 0) {
      return false;
    }
    copied_operators_ += operators;
    for (size_t i = 0; i < readers.size(); ++i) {
      copies_[readers[i].top] = copies[i];
      collect_readers(copies[i], readers_);
    }
    return true;
  }

  // Joins are not ordered yet, so only the rows that enter a tree of them count.
  double work_of(const NodePtr& node) {
    if (const auto* scan = node->as<Scan>()) {
      return static_cast<double>(scan->table->version->rows() * scan->columns.size()) * kScanValue;
    }
    double work = node->as<SharedScan>() ? context_.estimator.rows(node) * kStoreValue : 0;
    for (const NodePtr& input : node->inputs) {
      const double per_row = node->as<Aggregate>()                    ? kGroupRow
                             : node->as<Join>() && !input->as<Join>() ? kJoinRow
                                                                      : 0;
      work += work_of(input) + per_row * context_.estimator.rows(input);
    }
    return work;
  }

  Context& context_;
  std::vector<std::vector<SharedReader>> readers_;
  std::unordered_map<NodePtr, NodePtr> copies_;  // By the reader whose place each takes.
  size_t copied_operators_ = 0;
};

}  // namespace

void copy_shared_plans(Context& context) {
  if (context.plan.shared.empty()) {
    return;
  }
  Copying copying(context);
  rewrite_readers_first(context.plan, [&](const NodePtr& root) {
    copying.visit(root);
    return root;
  });
  rewrite_roots(context.plan, [&](const NodePtr& root) { return copying.with_copies(root); });
}

}  // namespace crosswind::rewrite
