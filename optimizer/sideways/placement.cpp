#include "optimizer/sideways/placement.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <tuple>

#include "optimizer/estimate/key_selectivity.h"
#include "optimizer/estimate/recorded_estimates.h"

namespace crosswind {
namespace {

std::vector<JoinFilterTarget> most_selective_first(std::vector<Placement::Target> targets) {
  std::ranges::stable_sort(targets, {}, &Placement::Target::passing);
  std::vector<JoinFilterTarget> filters;
  for (Placement::Target& target : targets) {
    filters.push_back(std::move(target.filter));
  }
  return filters;
}

size_t position_of(ColumnRef column, std::vector<ColumnRef>& columns) {
  const size_t position = std::ranges::find(columns, column) - columns.begin();
  columns.resize(std::max(columns.size(), position + 1), column);
  return position;
}

bool fits(const ScanKeys& legal, const JoinFilterSource& source, const JoinFilterTarget& filter) {
  const auto is_pair = [&](size_t key, ColumnId column) {
    const auto found = std::ranges::find(legal.keys, key);
    return found != legal.keys.end() && legal.columns[found - legal.keys.begin()].id == column;
  };
  return !source.keys.empty() && std::ranges::equal(source.keys, filter.columns, is_pair) &&
         !(legal.steady && filter.use == JoinFilterTarget::Use::ReorderedAndPaused);
}

// A filter in the wrong place changes the answer, so those of a plug-in are checked.
void check_filter(Placement& placement, const NodePtr& node, const JoinFilterSource& source,
                  const NodePtr& scan, const JoinFilterTarget& filter) {
  if (std::ranges::count(placement.joins(), node) > 0 && !placement.builds_in_each_round(node)) {
    const PhysicalJoin& join = *node->as<PhysicalJoin>();
    const Side probe = other(join.build);
    for (const ScanKeys& legal :
         filter_targets(node->inputs[input_of(probe)], filterable_keys(join, probe))) {
      if (drops_unmatched_rows(join.kind, probe) && legal.scan == scan &&
          fits(legal, source, filter)) {
        return;
      }
    }
  }
  throw std::invalid_argument(
      "it placed an illegal filter; optimizer/sideways/legality.h says where one may go");
}

void check_transfer(const Placement& placement, const Transfer& transfer) {
  const auto ends = [](const Transfer& one) {
    return std::tie(one.source, one.target, one.source_columns, one.target_columns);
  };
  if (std::ranges::count(placement.joins(), transfer.join) == 0 ||
      std::ranges::count(Placement::transfers_across(transfer.join), ends(transfer), ends) == 0) {
    throw std::invalid_argument("it placed an illegal transfer, not one of transfers_across()");
  }
}

}  // namespace

std::vector<std::vector<size_t>> filter_key_sets(size_t keys) {
  std::vector<std::vector<size_t>> sets;
  for (size_t key = 0; key < keys; ++key) {
    sets.push_back({key});
  }
  if (keys > 1) {
    std::vector<size_t>& all = sets.emplace_back(keys);
    std::iota(all.begin(), all.end(), 0);
  }
  return sets;
}

Placement::Placement(Plan& plan, Estimator& estimator, const Settings& settings)
    : plan_(plan), estimator_(estimator), settings_(settings), round_reads_(plan) {
  find_joins(plan.root);
  for (const NodePtr& shared : plan.shared) {
    find_joins(shared);
  }
}

void Placement::find_joins(const NodePtr& node) {
  if (node->as<PhysicalJoin>()) {
    joins_.push_back(node);
  }
  for (const NodePtr& input : node->inputs) {
    find_joins(input);
  }
}

// Its first transfer begins a pass of its own.
void Placement::begin_strategy(std::vector<NodePtr> joins, bool is_checked) {
  is_checked_ = is_checked;
  joins_ = std::move(joins);
  last_passed_ = nullptr;
}

bool Placement::builds_in_each_round(const NodePtr& join) {
  return !round_reads_.of(*join->inputs[input_of(join->as<PhysicalJoin>()->build)]).empty();
}

std::vector<Transfer> Placement::transfers_across(const NodePtr& join) {
  const PhysicalJoin& op = *join->as<PhysicalJoin>();
  std::vector<Transfer> transfers;
  for (const Side side : {Side::Left, Side::Right}) {
    if (!drops_unmatched_rows(op.kind, side)) {
      continue;
    }
    const auto targets = filter_targets(join->inputs[input_of(side)], filterable_keys(op, side));
    for (const ScanKeys& source :
         filter_sources(join->inputs[input_of(other(side))], filterable_keys(op, other(side)))) {
      for (const ScanKeys& target : targets) {
        Transfer transfer{join, side, source.scan, target.scan};
        for (size_t i = 0; i < source.keys.size(); ++i) {
          if (const auto key = std::ranges::find(target.keys, source.keys[i]);
              key != target.keys.end()) {
            transfer.source_columns.push_back(source.columns[i]);
            transfer.target_columns.push_back(target.columns[key - target.keys.begin()]);
          }
        }
        if (!transfer.source_columns.empty()) {
          transfers.push_back(std::move(transfer));
        }
      }
    }
  }
  return transfers;
}

double Placement::passing(const NodePtr& rows, double share, const ExprList& keys,
                          const NodePtr& scan, const std::vector<ColumnRef>& columns) const {
  const RelationEstimate& all = estimator_.estimate(rows);
  RelationEstimate kept{all.rows};
  for (const ExprPtr& key : keys) {
    kept.columns.push_back(all.values_of(key));
  }
  kept.thin(share);
  const RelationEstimate& target = estimator_.estimate(scan);
  const auto settled = [&, recorded = estimator_.recorded()](double passes) {
    return recorded ? recorded->passing(rows, share, keys, scan, columns, passes) : passes;
  };
  if (keys.size() == 1) {
    return settled(kept.columns[0].distinct *
                   equality_selectivity(kept.columns[0], *target.find(columns[0].id)));
  }
  std::vector<KeyPair> pairs;
  for (size_t i = 0; i < keys.size(); ++i) {
    pairs.push_back({kept.columns[i], *target.find(columns[i].id)});
  }
  return settled(kept.distinct(kept.columns) * key_selectivity(pairs));
}

// Nothing moves in one process, nor within a recursion.
Move Placement::move_of(const NodePtr& node) {
  if (!moves_) {
    moves_ = plan_.workers > 1 ? foresee_moves(plan_, estimator_, settings_) : Moves();
  }
  const auto found = moves_->find(node);
  return found != moves_->end() ? found->second : Move{.to_all = true};
}

std::optional<double> Placement::moving_cost_below(const NodePtr& scan, const NodePtr& node) {
  for (const NodePtr& input : node->inputs) {
    if (const auto below = input == scan ? 0 : moving_cost_below(scan, input)) {
      return *below + move_of(input).cost;
    }
  }
  return std::nullopt;
}

double Placement::moving_cost(const NodePtr& scan, const NodePtr& join) {
  return plan_.workers > 1 ? moving_cost_below(scan, join).value() : 0;
}

double Placement::merging_cost(double keys) const {
  return plan_.workers > 1 ? NetworkCost(plan_.workers, settings_).merge_filter(keys) : 0;
}

bool Placement::is_on_all_workers(const NodePtr& node) { return move_of(node).to_all; }

// One filter serves all its targets.
JoinFilterId Placement::id_among(std::vector<JoinFilterSource>& sources, JoinFilterSource wanted) {
  const auto found = std::ranges::find(sources, wanted.keys, &JoinFilterSource::keys);
  if (found != sources.end()) {
    return found->id;
  }
  wanted.id = next_filter_++;
  return sources.emplace_back(std::move(wanted)).id;
}

void Placement::add_join_filter(const NodePtr& join, JoinFilterSource source, const NodePtr& scan,
                                Target target) {
  if (is_checked_) {
    check_filter(*this, join, source, scan, target.filter);
  }
  target.filter.id = id_among(sources_[join], std::move(source));
  scans_[scan].targets.push_back(std::move(target));
}

// The pass applies the transfers that have reached the scan. Later filters rest on the rows that it
// drops being gone, so it keeps its survivors, which also spares it testing its predicates again.
void Placement::begin_pass(const NodePtr& scan) {
  ScanEdits& edits = scans_[scan];
  const auto is_from_join = [&](const Target& target) {
    return std::ranges::none_of(plan_.transfer, [&](const TransferPass& pass) {
      return std::ranges::count(pass.join_filters, target.filter.id, &JoinFilterSource::id) > 0;
    });
  };
  const auto arrived = std::ranges::stable_partition(edits.targets, is_from_join);
  const rewrite::Renamed copy = rewrite::duplicate(scan, plan_.names);
  Scan op = *copy.node->as<Scan>();
  op.join_filters = most_selective_first({arrived.begin(), arrived.end()});
  edits.targets.erase(arrived.begin(), arrived.end());
  for (JoinFilterTarget& filter : op.join_filters) {
    std::ranges::for_each(filter.columns, [&](ColumnId& id) { id = copy.columns(id); });
  }
  TransferPass pass;
  if (!op.join_filters.empty() || (!op.predicates.empty() && !edits.survivors)) {
    edits.survivors = edits.survivors ? *edits.survivors : next_survivors_++;
    pass.row_id = plan_.names.add(op.alias + ".row_id", kBigInt);
    op.columns.push_back({*pass.row_id, TableColumn::kRowId});
  }
  op.survivors = edits.survivors;
  pass.scan = rewrite::with_operator(scan, std::move(op));
  plan_.transfer.push_back(std::move(pass));
  last_passed_ = scan;
  last_pass_columns_ = copy.columns;
}

void Placement::add_transfer(const Transfer& transfer) {
  if (is_checked_) {
    check_transfer(*this, transfer);
  }
  if (transfer.source != last_passed_) {
    begin_pass(transfer.source);
  }
  TransferPass& pass = plan_.transfer.back();
  for (const std::vector<size_t>& keys : filter_key_sets(transfer.source_columns.size())) {
    JoinFilterSource source;
    // Several are reordered, but none may rest: that would leave rows dangling.
    JoinFilterTarget target{.use = JoinFilterTarget::Use::Reordered};
    for (const size_t key : keys) {
      source.keys.push_back(
          position_of(last_pass_columns_(transfer.source_columns[key]), pass.keys));
      target.columns.push_back(transfer.target_columns[key].id);
    }
    target.id = id_among(pass.join_filters, std::move(source));
    scans_[transfer.target].targets.push_back({std::move(target), 0});
  }
}

NodePtr Placement::edited(const NodePtr& node) {
  const NodePtr result =
      rewrite::map_inputs(node, [&](const NodePtr& input) { return edited(input); });
  if (const auto sources = sources_.find(node); sources != sources_.end()) {
    PhysicalJoin join = *node->as<PhysicalJoin>();
    join.join_filters = std::move(sources->second);
    return rewrite::with_operator(result, std::move(join));
  }
  if (const auto edits = scans_.find(node); edits != scans_.end()) {
    Scan scan = *node->as<Scan>();
    scan.join_filters = most_selective_first(std::move(edits->second.targets));
    scan.survivors = edits->second.survivors;
    return rewrite::with_operator(result, std::move(scan));
  }
  return result;
}

void Placement::apply() {
  for (TransferPass& pass : plan_.transfer) {
    Scan scan = *pass.scan->as<Scan>();
    const ColumnSet read = columns_read(scan) | ColumnSet(pass.keys);
    std::erase_if(scan.columns, [&](const TableColumn& column) {
      return !read.contains(column.column.id) && column.column != pass.row_id;
    });
    pass.scan = rewrite::with_operator(pass.scan, std::move(scan));
  }
  rewrite::rewrite_roots(plan_, [&](const NodePtr& root) { return edited(root); });
}

}  // namespace crosswind
