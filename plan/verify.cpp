#include "plan/verify.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/error.h"
#include "plan/group_join.h"
#include "plan/ordering.h"
#include "plan/properties.h"
#include "plan/round_reads.h"

namespace crosswind {
namespace {

class Verifier {
 public:
  Verifier(const Plan& plan, PlanStage stage) : plan_(plan), stage_(stage), analysis_(plan) {}

  void verify() {
    for (const NodePtr& shared : plan_.shared) {
      declare_columns(*shared);
    }
    declare_columns(*plan_.root);
    for (const TransferPass& pass : plan_.transfer) {
      declare_columns(*pass.scan);
      verify(pass.scan, {});
      for (const ColumnRef key : pass.keys) {
        check_read(key, analysis_.outputs(pass.scan));
      }
    }
    for (const NodePtr& shared : plan_.shared) {
      verify(shared, {});
    }
    verify(plan_.root, {});
    ensure(RoundReads(plan_).of(*plan_.root).empty(), "a last round is read outside its recursion");
    for (const ResultColumn& result : plan_.result) {
      check_read(result.column, analysis_.outputs(plan_.root));
    }
  }

 private:
  void check(bool holds, ColumnId column, const char* fault) const {
    if (!holds) {
      throw InternalError(fmt::format("column {} ({}) {}", plan_.names[column], column, fault));
    }
  }

  void declare_columns(const Node& node) {
    ensure(nodes_.insert(&node).second, "a node occurs twice in the plan");
    for_each_column_made(node.op, [&](ColumnRef column) {
      ensure(column.id < plan_.names.size(), "a column has no name");
      check(types_.emplace(column.id, column.type).second, column.id, "is made twice");
    });
    for (const NodePtr& input : node.inputs) {
      declare_columns(*input);
    }
  }

  void check_read(ColumnRef column, const ColumnSet& visible) const {
    check(visible.contains(column.id), column.id, "is read where it is not visible");
    check(types_.at(column.id) == column.type, column.id, "is read as another type");
  }

  void check_reads(const ExprPtr& expr, const ColumnSet& visible) const {
    for_each_column(expr, [&](ColumnRef column) { check_read(column, visible); });
  }

  static void check_predicates(const ExprList& predicates) {
    for (const ExprPtr& predicate : predicates) {
      ensure(predicate->type == kBoolean, "a predicate is not BOOLEAN");
    }
  }

  static size_t arity(const Node& node) {
    if (const auto* sources = union_sources(node.op)) {
      return sources->size();
    }
    if (node.as<Scan>() || node.as<Values>() || node.as<SharedScan>() || node.as<LastRound>()) {
      return 0;
    }
    return node.as<Join>() || node.as<PhysicalJoin>() ? 2 : 1;
  }

  // `outer` holds the columns of the enclosing dependent joins.
  void verify(const NodePtr& node, const ColumnSet& outer) {
    ensure(node->inputs.size() == arity(*node), "an operator has the wrong number of inputs");
    ColumnSet visible = node->inputs.empty() ? outer | analysis_.outputs(node) : outer;
    for (const NodePtr& input : node->inputs) {
      verify(input, node->as<Join>() ? visible : outer);
      visible |= analysis_.outputs(input);
    }
    for_each_column_read(node->op, [&](ColumnId id) {
      check(visible.contains(id), id, "is read where it is not visible");
    });
    for_each_expression(node->op, [&](const ExprPtr& expr) { check_reads(expr, visible); });
    std::visit([&](const auto& op) { check_operator(op, *node); }, node->op);
  }

  void check_operator(const auto& /*op*/, const Node& /*node*/) {}
  void check_operator(const Scan& scan, const Node&) { check_predicates(scan.predicates); }
  void check_operator(const Filter& filter, const Node&) { check_predicates(filter.predicates); }

  void check_operator(const SharedScan& scan, const Node&) {
    ensure(scan.index < plan_.shared.size(), "a shared sub-plan is missing");
    for (const auto& [column, source] : scan.columns) {
      check_read({source, column.type}, analysis_.outputs(plan_.shared[scan.index]));
    }
  }

  void check_operator(const Map& map, const Node&) {
    for (const auto& [column, expression] : map.columns) {
      check(column.type == expression->type, column.id, "differs in type from its expression");
    }
  }

  void check_operator(const Join& join, const Node&) {
    ensure(stage_ == PlanStage::Logical, "a physical plan has a logical join");
    ensure(join.mark.has_value() == (join.kind == JoinKind::Mark), "a mark is misplaced");
    check_predicates(join.predicates);
  }

  void check_operator(const PhysicalJoin& join, const Node& node) {
    ensure(stage_ == PlanStage::Physical, "a logical plan has a physical join");
    ensure(join.mark.has_value() == (join.kind == JoinKind::Mark), "a mark is misplaced");
    ensure(join.build == Side::Right || (join.kind != JoinKind::Single && !join.mark),
           "a mark or single join builds its left input");
    check_predicates(join.residual);
    for (const JoinKey& key : join.keys) {
      check_reads(key.left, analysis_.outputs(node.inputs[0]));
      check_reads(key.right, analysis_.outputs(node.inputs[1]));
    }
    check_algorithm(join);
  }

  static void check_algorithm(const PhysicalJoin& join) {
    const JoinKey* first = join.keys.empty() ? nullptr : join.keys.data();
    switch (join.algorithm) {
      case JoinAlgorithm::Hash:
        ensure(first != nullptr || (join.mark && join.mark->test), "a hash join has no key");
        break;
      case JoinAlgorithm::Merge:
        ensure(first != nullptr && can_merge_on(*first->left, *first->right, first->nulls),
               "a merge join has no first key that it can walk along");
        break;
      case JoinAlgorithm::NestedLoops:
        ensure(first == nullptr, "a nested-loop join has keys");
    }
  }

  void check_algorithm(const Aggregate& aggregate, const Node& node) {
    ensure(aggregate.algorithm == GroupingAlgorithm::Hash ||
               (stage_ == PlanStage::Physical && !aggregate.partial && !aggregate.keys.empty()),
           "a grouping that is logical, partial or without keys is not hashed");
    if (aggregate.algorithm != GroupingAlgorithm::GroupJoin) {
      return;
    }
    if (const auto obstacle = obstacle_to_group_join(node, analysis_)) {
      throw InternalError(fmt::format("a grouping cannot be a group-join: {}", *obstacle));
    }
  }

  void check_operator(const Aggregate& aggregate, const Node& node) {
    check_algorithm(aggregate, node);
    ensure(ColumnSet(aggregate.keys).size() == aggregate.keys.size(), "a group key occurs twice");
    for (const Aggregate::Output& output : aggregate.outputs) {
      check(output.column.type == accumulated_type(output.accumulator, output.argument->type),
            output.column.id, "differs in type from its accumulator");
      check(stage_ == PlanStage::Logical || !output.distinct, output.column.id, "is DISTINCT");
    }
  }

  void check_operator(const Window& window, const Node&) {
    for (const Window::Output& output : window.outputs) {
      for (const FrameBound& bound : {output.frame.start, output.frame.end}) {
        check(!bound.limit || (window.order.size() == 1 && bound.key->type == bound.limit->type),
              output.column.id, "has a RANGE that does not fit its order");
      }
    }
  }

  void check_operator(const UnionAll& all, const Node&) {
    for (const std::vector<ColumnId>& sources : all.sources) {
      ensure(sources.size() == all.columns.size(), "a union's input has too few or many columns");
      for (size_t c = 0; c < sources.size(); ++c) {
        check(types_.at(sources[c]) == all.columns[c].type, sources[c], "is read as another type");
      }
    }
  }

  void check_operator(const RecursiveUnion& recursion, const Node& node) {
    ensure(node.inputs.size() == 2, "a recursion has other than two inputs");
    check_operator(UnionAll{recursion.columns, recursion.sources}, node);
  }

  const Plan& plan_;
  PlanStage stage_;
  PlanAnalysis analysis_;
  std::unordered_map<ColumnId, Type> types_;
  std::unordered_set<const Node*> nodes_;
};

}  // namespace

void verify_plan(const Plan& plan, PlanStage stage) { Verifier(plan, stage).verify(); }

}  // namespace crosswind
