#include "optimizer/estimate/sub_plan.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "optimizer/rewrite/editing.h"
#include "plan/operator_name.h"

namespace crosswind {
namespace {

Operator without_physical_choices(const Operator& op) {
  if (const auto* scan = std::get_if<Scan>(&op)) {
    return Scan{.table = scan->table,
                .alias = scan->alias,
                .columns = scan->columns,
                .predicates = scan->predicates,
                .segment_keys = scan->segment_keys};
  }
  if (const auto* join = std::get_if<PhysicalJoin>(&op)) {
    return Join{join->kind, predicates_of(*join), join->mark};
  }
  if (const auto* aggregate = std::get_if<Aggregate>(&op)) {
    return Aggregate{aggregate->keys, aggregate->outputs};
  }
  return op;
}

// Copies a sub-plan and digests it, in one walk from the leaves up.
class Cutter {
 public:
  explicit Cutter(const Plan& plan) : plan_(plan) {}

  std::optional<SubPlan> cut(const NodePtr& node) && {
    cut_.root = copy(node);
    return can_run_ && open_recursions_.empty() ? std::optional(std::move(cut_)) : std::nullopt;
  }

 private:
  NodePtr copy(const NodePtr& node) {
    if (node->as<Exchange>() != nullptr) {
      return copy(node->inputs[0]);
    }
    std::vector<NodePtr> inputs;
    for (const NodePtr& input : node->inputs) {
      inputs.push_back(copy(input));
    }
    Operator op = without_physical_choices(node->op);
    add(digest(operator_name(op)), inputs.size());
    size_t position = 0;
    for_each_column_made(op, [&](ColumnRef column) { name(column, position++); });
    std::visit([this](auto& kind) { add_details(kind); }, op);
    for_each_column_read(op, [&](ColumnId id) { add(name_of(id)); });
    for_each_expression(op, [&](const ExprPtr& expression) { add_text(expression); });
    return make_node(std::move(op), std::move(inputs));
  }

  void add_details(const Scan& scan) {
    cut_.tables.push_back(scan.table);
    add(digest(scan.table->definition.name));
    for (const auto& [column, index] : scan.columns) {
      name(column, index);
    }
  }
  void add_details(const Values& values) {
    add(values.rows.size());
    for (const std::vector<Value>& row : values.rows) {
      std::ranges::for_each(row, [&](const Value& value) { add(digest(value.to_sql())); });
    }
  }
  void add_details(SharedScan& scan) {
    if (!shared_.contains(scan.index)) {
      NodePtr copied = copy(plan_.shared[scan.index]);
      shared_[scan.index] = cut_.shared.size();
      cut_.shared.push_back(std::move(copied));
    }
    scan.index = shared_[scan.index];
    add(scan.index);
    for (const auto& [column, source] : scan.columns) {
      name(column, name_of(source));
    }
  }
  void add_details(const Join& join) { add(join.kind); }
  void add_details(const Aggregate& aggregate) {
    for (const Aggregate::Output& output : aggregate.outputs) {
      add(output.accumulator, output.distinct);
    }
  }
  void add_details(const Sort& sort) {
    add(sort.limit.value_or(UINT64_MAX));
    add_directions(sort.keys);
  }
  void add_details(const Limit& limit) { add(limit.count.value_or(UINT64_MAX), limit.offset); }
  void add_details(const Window& window) {
    add_directions(window.order);
    std::ranges::for_each(window.outputs, [&](const Window::Output& one) { add_text(one); });
  }
  void add_details(const LastRound& round) { open_recursions_.insert(round.id); }
  void add_details(const RecursiveUnion& recursion) {
    add(recursion.distinct);
    open_recursions_.erase(recursion.id);
  }
  void add_details(const Fetch& /*fetch*/) { can_run_ = false; }
  // What the others do is all in their columns and expressions.
  void add_details(const auto& /*op*/) {}

  void add_directions(const std::vector<SortKey>& keys) {
    for (const SortKey& key : keys) {
      add(key.descending, key.nulls_first);
    }
  }
  void add_text(const auto& item) {
    add(digest(to_string(item, [&](ColumnId id) { return std::to_string(name_of(id)); })));
  }
  void add(auto... parts) {
    ((cut_.digest = digest(cut_.digest, static_cast<Digest>(parts))), ...);
  }

  // A column is known by all that was walked before it was made, and by its part there.
  void name(ColumnRef column, Digest part) { names_[column.id] = digest(cut_.digest, part); }
  Digest name_of(ColumnId id) {
    const auto known = names_.find(id);
    can_run_ = can_run_ && known != names_.end();
    return known != names_.end() ? known->second : 0;
  }

  const Plan& plan_;
  SubPlan cut_;
  std::unordered_map<ColumnId, Digest> names_;
  std::map<size_t, size_t> shared_;  // From the plan's indexes to the copy's.
  std::set<RecursionId> open_recursions_;
  bool can_run_ = true;
};

// Joins the relations of a set two parts at a time, in any legal order.
class TreeBuilder {
 public:
  TreeBuilder(const RelationSet& set, const JoinGraph& graph) : set_(set), graph_(graph) {
    for (const size_t relation : set) {
      const auto& [node, filters] = graph.relations[relation];
      parts_.push_back({RelationSet::of(relation), rewrite::make_filter(node, filters)});
    }
  }

  std::vector<NodePtr> build() && {
    while (join_two(false) || (has_work_left() && join_two(true))) {
    }
    std::vector<NodePtr> trees;
    if (!has_work_left()) {
      std::ranges::transform(parts_, std::back_inserter(trees), &Part::tree);
    }
    return trees;
  }

 private:
  struct Part {
    RelationSet relations;
    NodePtr tree;
  };

  bool has_work_left() const {
    const auto is_open = [&](const RelationSet& needs) {
      return !needs.empty() && set_.contains_all(needs) &&
             std::ranges::none_of(
                 parts_, [&](const Part& part) { return part.relations.contains_all(needs); });
    };
    return std::ranges::any_of(graph_.conditions, is_open, &Condition::needs) ||
           std::ranges::any_of(graph_.non_inner_joins, is_open, &NonInnerJoin::needs) ||
           std::ranges::any_of(graph_.classes, [&](const EquivalenceClass& equal) {
             return is_open(equal.relations & set_);
           });
  }

  bool join_two(bool may_cross) {
    for (auto a = parts_.begin(); a != parts_.end(); ++a) {
      for (auto b = std::next(a); b != parts_.end(); ++b) {
        const std::optional<JoinPair> pair = graph_.pair(a->relations, b->relations);
        if (!pair) {
          continue;
        }
        const JoinStep step = graph_.step(*pair);
        if (may_cross || step.non_inner != nullptr || !step.keys.empty() ||
            !step.residual.empty()) {
          const bool swaps = step.left != a->relations;
          *a = {a->relations | b->relations,
                join(step, (swaps ? b : a)->tree, (swaps ? a : b)->tree)};
          parts_.erase(b);
          return true;
        }
      }
    }
    return false;
  }

  NodePtr join(const JoinStep& step, const NodePtr& left, const NodePtr& right) const {
    const auto predicates = [](const JoinStep::Conditions& conditions) {
      ExprList found;
      std::ranges::transform(conditions, std::back_inserter(found), &Condition::predicate);
      return found;
    };
    PhysicalJoin inner{.residual = predicates(step.residual)};
    for (const JoinStep::Key& key : step.keys) {
      inner.keys.push_back(
          {graph_.terms[key.left].expression, graph_.terms[key.right].expression, key.nulls});
    }
    const std::optional<Mark> mark =
        step.non_inner != nullptr ? step.non_inner->join.mark : std::nullopt;
    return rewrite::make_filter(
        make_node(Join{step.kind(), predicates_of(inner), mark}, {left, right}),
        predicates(step.filters));
  }

  const RelationSet& set_;
  const JoinGraph& graph_;
  std::vector<Part> parts_;
};

}  // namespace

Plan SubPlan::counting(const ColumnNames& names) const {
  Plan plan{.shared = shared, .names = names};
  const ColumnRef count = plan.names.add("count", kBigInt);
  const Aggregate::Output all{count, Accumulator::Count, make_constant(Value::boolean(true))};
  plan.root = make_node(Aggregate{.outputs = {all}}, {root});
  plan.result = {{"count", count}};
  return plan;
}

std::optional<SubPlan> cut_out(const NodePtr& node, const Plan& plan) {
  return Cutter(plan).cut(node);
}

std::vector<NodePtr> join_trees_of(const RelationSet& set, const JoinGraph& graph) {
  return TreeBuilder(set, graph).build();
}

}  // namespace crosswind
