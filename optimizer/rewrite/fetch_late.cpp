// Late materialization. A column that is only carried, through builds, groupings and sorts, is
// left in its table: the row id travels instead, and a Fetch reads the column where few rows are
// left. For each column we follow the path from its scan up to its first reader, and pick the
// point at which the carrying saved most exceeds the cost of fetching.
#include <algorithm>
#include <map>
#include <unordered_map>

#include "optimizer/rewrite/editing.h"
#include "optimizer/rewrite/expressions.h"
#include "optimizer/rewrite/rewrites.h"

namespace crosswind::rewrite {
namespace {

// Costs per value, in units of copying one number into a hash table.
constexpr double kCarryString = 4;
// Scanning a number counts for nothing: join filters spare a scan most rows that joins would drop.
constexpr double kScanString = 1;
constexpr double kFetch = 30;  // A cache miss or two.

// An operator on the way up from a scan.
struct Step {
  NodePtr node;
  ColumnSet reads;
  double stored_rows = 0;  // Of the input that the path comes through.
};

struct Edits {
  ColumnSet dropped;
  std::unordered_map<const Node*, ColumnRef> scan_row_ids;
  std::unordered_map<const Node*, std::vector<Aggregate::Output>> carried_row_ids;
  std::unordered_map<const Node*, std::vector<Fetch>> fetches;
};

bool carries(const Aggregate::Output& output) {
  return output.accumulator == Accumulator::Any && is_column(output.argument);
}

double stored_rows(const Node& node, size_t input) {
  const auto* join = node.as<PhysicalJoin>();
  const bool stored = join != nullptr
                          ? input == (join->build == Side::Left ? 0 : 1)
                          : node.as<Aggregate>() || node.as<Sort>() || node.as<Window>();
  return stored ? node.inputs[input]->estimate.rows : 0;
}

class FetchPlanner {
 public:
  FetchPlanner(Context& context, Edits& edits) : context_(context), edits_(edits) {}

  void visit(const NodePtr& node) {
    if (const auto* scan = node->as<Scan>()) {
      plan_scan(node, *scan);
    }
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      path_.push_back({node, reads_of(node), stored_rows(*node, i)});
      visit(node->inputs[i]);
      path_.pop_back();
    }
  }

 private:
  // Where a column is best fetched: after that many steps up from its scan.
  struct Choice {
    TableColumn column;
    size_t steps = 0;
    double saving = 0;
  };

  const Step& step(size_t up) const { return path_[path_.size() - 1 - up]; }

  // A grouping merely carries a column that its keys determine: any row of the group will do.
  ColumnSet reads_of(const NodePtr& node) {
    const auto* aggregate = node->as<Aggregate>();
    if (aggregate == nullptr || std::ranges::none_of(aggregate->outputs, carries)) {
      return columns_read(node->op);
    }
    ColumnSet reads(aggregate->keys);
    ColumnSet carriable = context_.analysis.properties(node->inputs[0]).closure(reads);
    for (const Aggregate::Output& output : aggregate->outputs) {
      if (carries(output) && carriable.contains(output.argument->column)) {
        carriable.erase(output.argument->column);
      } else {
        reads |= columns_of(output.argument);
      }
    }
    return reads;
  }

  // What the column is called above a step that does not read it, if it gets there.
  std::optional<ColumnRef> above(const Step& step, ColumnRef column) const {
    if (const auto* aggregate = step.node->as<Aggregate>()) {
      for (const Aggregate::Output& output : aggregate->outputs) {
        if (carries(output) && output.argument->column == column.id) {
          return output.column;
        }
      }
    }
    return context_.analysis.outputs(step.node).contains(column.id) ? std::optional(column)
                                                                    : std::nullopt;
  }

  Choice choose(const NodePtr& node, const Scan& scan, TableColumn column) const {
    const bool is_string =
        column.column.type == kVarchar && scan.table->version->dictionary(column.index) == nullptr;
    Choice best{column};
    double carrying = is_string ? kScanString * node->estimate.rows : 0;
    std::optional current = column.column;
    for (size_t up = 0; up < path_.size() && !step(up).reads.contains(current->id); ++up) {
      current = above(step(up), *current);
      if (!current) {
        break;
      }
      carrying += (is_string ? kCarryString : 1) * step(up).stored_rows;
      if (const double saving = carrying - kFetch * step(up).node->estimate.rows;
          saving > best.saving) {
        best = {column, up + 1, saving};
      }
    }
    return best;
  }

  // A table that is joined with a hundred others would else be fetched from before each of them.
  static void keep_best_points(std::vector<Choice>& choices) {
    constexpr size_t kMostPoints = 2;
    std::map<size_t, double> savings;
    for (const Choice& choice : choices) {
      savings[choice.steps] += choice.saving;
    }
    while (savings.size() > kMostPoints) {
      savings.erase(
          std::ranges::min_element(savings, {}, [](const auto& one) { return one.second; }));
    }
    std::erase_if(choices, [&](const Choice& choice) { return !savings.contains(choice.steps); });
  }

  void plan_scan(const NodePtr& node, const Scan& scan) {
    const ColumnSet tested = columns_read(node->op);
    std::vector<Choice> choices;
    for (const TableColumn& column : scan.columns) {
      if (column.index == TableColumn::kRowId || tested.contains(column.column.id)) {
        continue;
      }
      if (const Choice choice = choose(node, scan, column); choice.steps > 0) {
        choices.push_back(choice);
      }
    }
    keep_best_points(choices);
    double saving = 0;
    size_t steps = 0;
    for (const Choice& choice : choices) {
      saving += choice.saving;
      steps = std::max(steps, choice.steps);
    }
    for (size_t up = 0; up < steps; ++up) {
      saving -= step(up).stored_rows;  // The row id has to be carried too.
    }
    if (saving > 0) {
      record(node, scan, std::move(choices));
    }
  }

  void record(const NodePtr& node, const Scan& scan, std::vector<Choice> choices) {
    ColumnNames& names = context_.plan.names;
    ColumnRef row_id = names.add(scan.table->definition.name + ".row_id", kBigInt);
    edits_.scan_row_ids.emplace(node.get(), row_id);
    for (size_t up = 0; !choices.empty(); ++up) {
      const Node* passed = step(up).node.get();
      if (passed->as<Aggregate>()) {
        const ColumnRef carried = another(row_id, names);
        edits_.carried_row_ids[passed].push_back({carried, Accumulator::Any, make_column(row_id)});
        row_id = carried;
      }
      Fetch fetch{scan.table, row_id};
      for (Choice& choice : choices) {
        edits_.dropped.insert(choice.column.column.id);
        choice.column.column = *above(step(up), choice.column.column);
        if (choice.steps == up + 1) {
          edits_.dropped.insert(choice.column.column.id);
          fetch.columns.push_back(choice.column);
        }
      }
      if (std::erase_if(choices, [&](const Choice& choice) { return choice.steps == up + 1; }) >
          0) {
        edits_.fetches[passed].push_back(std::move(fetch));
      }
    }
  }

  Context& context_;
  Edits& edits_;
  std::vector<Step> path_;  // From the root down.
};

NodePtr apply_edits(const NodePtr& original, Edits& edits) {
  NodePtr node =
      map_inputs(original, [&](const NodePtr& input) { return apply_edits(input, edits); });
  const auto is_dropped = [&](const auto& made) { return edits.dropped.contains(made.column.id); };
  if (edits.scan_row_ids.contains(original.get())) {
    Scan scan = *node->as<Scan>();
    std::erase_if(scan.columns, is_dropped);
    scan.columns.push_back({edits.scan_row_ids[original.get()], TableColumn::kRowId});
    node = with_operator(node, std::move(scan));
  }
  if (edits.carried_row_ids.contains(original.get())) {
    Aggregate aggregate = *node->as<Aggregate>();
    std::erase_if(aggregate.outputs, is_dropped);
    std::ranges::copy(edits.carried_row_ids[original.get()], std::back_inserter(aggregate.outputs));
    node = with_operator(node, std::move(aggregate));
  }
  for (Fetch& fetch : edits.fetches[original.get()]) {
    node = make_node(std::move(fetch), {node}, original->estimate);
  }
  return node;
}

}  // namespace

void fetch_late(Context& context) {
  rewrite_roots(context.plan, [&](const NodePtr& root) {
    Edits edits;
    FetchPlanner(context, edits).visit(root);
    return edits.fetches.empty() ? root : apply_edits(root, edits);
  });
}

}  // namespace crosswind::rewrite
