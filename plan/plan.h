// A query plan: trees of immutable nodes, and the names of their columns.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "plan/operators.h"

namespace crosswind {

// A guess, good for choosing and never for proving. Proven bounds are Ranges.
struct Estimate {
  double rows = 0;
};

// Where an operator's rows are. Every worker runs the whole plan, on the rows that it has.
enum class Spread : uint8_t {
  Copied,   // Each has all of them, as one process does.
  Divided,  // Each row is on one worker.
  Single,   // All are on the first. Any that the operator gives on another are dropped.
};

struct Node;
using NodePtr = std::shared_ptr<const Node>;

// No node occurs twice in a plan, so its address identifies it in a profile.
struct Node {
  Operator op;
  std::vector<NodePtr> inputs;  // A join's are its left and then its right.
  Estimate estimate;            // In physical plans: the output, before join filters.
  Spread spread = Spread::Copied;

  template <class T>
  const T* as() const {
    return std::get_if<T>(&op);
  }
};

inline NodePtr make_node(Operator op, std::vector<NodePtr> inputs = {}, Estimate estimate = {},
                         Spread spread = Spread::Copied) {
  return std::make_shared<const Node>(Node{std::move(op), std::move(inputs), estimate, spread});
}

// Hands out column ids. Names are for people, and need not be unique.
class ColumnNames {
 public:
  ColumnRef add(std::string name, Type type) {
    names_.push_back(std::move(name));
    return {static_cast<ColumnId>(names_.size() - 1), type};
  }
  const std::string& operator[](ColumnId id) const { return names_[id]; }
  size_t size() const { return names_.size(); }

 private:
  std::vector<std::string> names_;
};

struct ResultColumn {
  std::string name;
  ColumnRef column;
};

// A scan that runs before all joins, to make join filters for later passes and for the plan.
struct TransferPass {
  NodePtr scan;
  std::vector<ColumnRef> keys;
  std::vector<JoinFilterSource> join_filters;
  std::optional<ColumnRef> row_id;  // If set, the rows that it gives become the scan's survivors.
};

struct Hint;  // See plan/hints.h.
using HintsPtr = std::shared_ptr<const std::vector<Hint>>;

struct Plan {
  NodePtr root;
  std::vector<ResultColumn> result;  // A column may occur more than once.
  // Sub-plans that SharedScans read. They are uncorrelated, and may read each other without cycles.
  std::vector<NodePtr> shared;
  std::vector<TransferPass> transfer;  // In the order in which they run.
  ColumnNames names;
  uint32_t workers = 0;  // That it is made for. With none it runs in this process.
  HintsPtr hints;        // For the optimizer to obey. Null if there are none.
};

// The `sources` of either kind of union, const or not; null for any other operator.
template <class AnyOperator>
auto* union_sources(AnyOperator& op) {
  auto* all = std::get_if<UnionAll>(&op);
  auto* recursive = std::get_if<RecursiveUnion>(&op);
  return all != nullptr ? &all->sources : recursive != nullptr ? &recursive->sources : nullptr;
}

// The columns that the node passes on.
std::vector<ColumnRef> output_columns(const Node& node);
// The columns that the operator itself reads, not counting what its inputs do.
void for_each_column_read(const Operator& op, const std::function<void(ColumnId)>& visit);
// The columns that the operator itself brings into being.
void for_each_column_made(const Operator& op, const std::function<void(ColumnRef)>& visit);
// The operator with each of them replaced.
Operator with_columns_made(Operator op, const std::function<ColumnRef(ColumnRef)>& replacement);
// Whether the operator passes on all columns of that input.
bool passes_on(const Operator& op, size_t input);
// The expressions that the operator holds.
void for_each_expression(const Operator& op, const std::function<void(const ExprPtr&)>& visit);
// The operator with each of them replaced.
Operator with_expressions(Operator op, const std::function<ExprPtr(const ExprPtr&)>& replacement);

// The join's keys as comparisons, and then its residual.
ExprList predicates_of(const PhysicalJoin& join);

std::string_view to_string(JoinKind kind);
std::string_view to_string(JoinAlgorithm algorithm);
std::string_view to_string(GroupingAlgorithm algorithm);
std::string_view to_string(Exchange::Kind kind);
std::string_view to_string(Spread spread);

}  // namespace crosswind
