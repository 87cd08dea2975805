#include "engine/replay/adapt.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "engine/replay/value_codec.h"
#include "optimizer/distribute/distribute.h"
#include "optimizer/prune/prune.h"
#include "optimizer/rewrite/editing.h"
#include "plan/group_join.h"

namespace crosswind::replay {
namespace {

void rewrite_all_roots(Plan& plan, const rewrite::Rule& rule) {
  rewrite::rewrite_roots(plan, rule);
  for (TransferPass& pass : plan.transfer) {
    pass.scan = rule(pass.scan);
  }
}

class Editor {
 public:
  Editor(const std::unordered_map<NodePtr, Choices>& choices, Notes& notes)
      : choices_(choices), notes_(notes) {}

  // From the top down, since a join's filters go to scans below it.
  NodePtr edit(const NodePtr& node) {
    const Choices& chosen = choices_.at(node);
    Operator op = node->op;
    if (auto* join = std::get_if<PhysicalJoin>(&op); join && join->build != chosen.build) {
      flip(*join, chosen);
    } else if (auto* scan = std::get_if<Scan>(&op)) {
      std::erase_if(scan->join_filters,
                    [&](const JoinFilterTarget& filter) { return dropped_.contains(filter.id); });
    }
    std::vector<NodePtr> inputs;
    for (const NodePtr& input : node->inputs) {
      inputs.push_back(edit(input));
    }
    return make_node(std::move(op), std::move(inputs), chosen.estimate, node->spread);
  }

  bool has_flipped() const { return has_flipped_; }

 private:
  void flip(PhysicalJoin& join, const Choices& chosen) {
    if (join.kind == JoinKind::Mark || join.kind == JoinKind::Single) {
      refuse("operator {} is a {} join, which can only build its right input", chosen.id,
             to_string(join.kind));
    }
    if (!join.join_filters.empty()) {
      notes_.push_back(
          fmt::format("operator {} builds its other input, so it makes no filters", chosen.id));
    }
    for (const JoinFilterSource& filter : std::exchange(join.join_filters, {})) {
      dropped_.insert(filter.id);
    }
    join.build = *chosen.build;
    join.movement = {};
    has_flipped_ = true;
  }

  const std::unordered_map<NodePtr, Choices>& choices_;
  Notes& notes_;
  std::set<JoinFilterId> dropped_;
  bool has_flipped_ = false;
};

// The answer may have lost columns that nothing reads.
std::optional<size_t> output_of(const Node& grouping, ColumnRef column) {
  const std::vector<ColumnRef> outputs = output_columns(grouping);
  const auto found = std::ranges::find(outputs, column);
  return found == outputs.end() ? std::nullopt : std::optional(found - outputs.begin());
}

NodePtr answered_again(const NodePtr& answer, const NodePtr& grouping, QueryContext& context,
                       Notes& notes) {
  const Scan& scan = *grouping->inputs[0]->as<Scan>();
  const std::string& table = scan.table->definition.name;
  Plan question{grouping};
  answer_from_metadata(question, context);
  const auto* today = question.root->as<Values>();
  if (today == nullptr) {
    notes.push_back(fmt::format("table \"{}\" is scanned, as metadata gives no answer now", table));
    const Estimate rows{static_cast<double>(scan.table->live_rows())};
    return make_node(grouping->op, {make_node(scan, {}, rows)}, answer->estimate);
  }
  Values values = *answer->as<Values>();
  for (size_t c = 0; c < values.columns.size(); ++c) {
    values.rows.at(0).at(c) = today->rows[0][output_of(*grouping, values.columns[c]).value()];
  }
  if (values.rows != answer->as<Values>()->rows) {
    notes.push_back(fmt::format("the answer from the metadata of table \"{}\" is new", table));
  }
  return rewrite::with_operator(answer, std::move(values));
}

// What distributing has added besides exchanges, such as partial groupings, is right anywhere.
NodePtr in_one_process(const NodePtr& node) {
  if (node->as<Exchange>()) {
    return node->inputs[0];
  }
  Operator op = node->op;
  if (auto* join = std::get_if<PhysicalJoin>(&op)) {
    for (JoinFilterSource& filter : join->join_filters) {
      filter.merged = false;
    }
  }
  return make_node(std::move(op), node->inputs, node->estimate);
}

}  // namespace

bool apply_choices(Plan& plan, const std::unordered_map<NodePtr, Choices>& choices, Notes& notes) {
  Editor editor(choices, notes);
  rewrite_all_roots(plan, [&](const NodePtr& root) { return editor.edit(root); });
  return editor.has_flipped();
}

bool answer_again(Plan& plan, const std::vector<NodePtr>& answered, QueryContext& context,
                  Notes& notes) {
  bool scans = false;
  for (const NodePtr& grouping : answered) {
    rewrite::rewrite_bottom_up(plan, [&](const NodePtr& node) {
      const auto* values = node->as<Values>();
      if (values == nullptr || values->columns.empty() ||
          !output_of(*grouping, values->columns[0])) {
        return node;
      }
      NodePtr answer = answered_again(node, grouping, context, notes);
      scans = scans || !answer->as<Values>();
      return answer;
    });
  }
  return scans;
}

void redistribute(Plan& plan, uint32_t workers, QueryContext& context) {
  rewrite_all_roots(
      plan, [](const NodePtr& root) { return rewrite::rewrite_bottom_up(root, in_one_process); });
  for (TransferPass& pass : plan.transfer) {
    for (JoinFilterSource& filter : pass.join_filters) {
      filter.merged = false;
    }
  }
  plan.workers = workers;
  if (workers > 0) {
    Estimator estimator(plan);
    distribute(plan, estimator, context.settings());
  }
}

void drop_impossible_group_joins(Plan& plan, Notes& notes) {
  PlanAnalysis analysis(plan);
  rewrite::rewrite_bottom_up(plan, [&](const NodePtr& node) {
    const auto* aggregate = node->as<Aggregate>();
    const auto obstacle = aggregate && aggregate->algorithm == GroupingAlgorithm::GroupJoin
                              ? obstacle_to_group_join(*node, analysis)
                              : std::nullopt;
    if (!obstacle) {
      return node;
    }
    notes.push_back(fmt::format("a group-join is now a hash grouping: {}", *obstacle));
    Aggregate hashed = *aggregate;
    hashed.algorithm = GroupingAlgorithm::Hash;
    return rewrite::with_operator(node, std::move(hashed));
  });
}

}  // namespace crosswind::replay
