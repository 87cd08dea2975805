#include "optimizer/hints/steering.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "optimizer/graph/relation_names.h"
#include "optimizer/hints/directed_search.h"
#include "optimizer/hints/refusal.h"
#include "optimizer/sideways/legality.h"

namespace crosswind {
namespace {

using hints::Leaves;
using hints::refuse;

// A physical plan's joins and groupings, by the leaves that they read.
struct Survey {
  Survey(const Plan& plan, const hints::Outline& outline) {
    add(plan.root, outline);
    for (const NodePtr& shared : plan.shared) {
      add(shared, outline);
    }
  }

  Leaves add(const NodePtr& node, const hints::Outline& outline) {
    if (node->inputs.empty()) {
      return outline.leaves_of(*node);
    }
    std::vector<Leaves> inputs;
    for (const NodePtr& input : node->inputs) {
      inputs.push_back(add(input, outline));
    }
    Leaves all = inputs[0];
    for (const Leaves& input : inputs) {
      all |= input;
    }
    if (const auto* join = node->as<PhysicalJoin>(); join && inputs[0].any() && inputs[1].any()) {
      joins[all] = node;
      built.push_back(inputs[input_of(join->build)]);
    } else if (node->as<Aggregate>()) {
      groupings.push_back(node);
    }
    return all;
  }

  std::map<Leaves, NodePtr> joins;
  std::vector<Leaves> built;
  std::vector<NodePtr> groupings;
};

bool is_whole_grouping(const Node& node) {
  const auto* aggregate = node.as<Aggregate>();
  return aggregate != nullptr && !aggregate->partial && !aggregate->keys.empty();
}

bool has_grouping_of(const Leaves& leaves, const Node& node, const hints::Outline& outline) {
  return std::ranges::any_of(node.inputs, [&](const NodePtr& input) {
    return leaves.is_subset_of(outline.leaves_of(*input)) &&
           (is_whole_grouping(*input) || has_grouping_of(leaves, *input, outline));
  });
}

bool is_lowest_grouping_of(const Leaves& leaves, const Node& node, const hints::Outline& outline) {
  return is_whole_grouping(node) && leaves.is_subset_of(outline.leaves_of(node)) &&
         !has_grouping_of(leaves, node, outline);
}

double rows_by(const Hint& hint, double estimate) {
  const auto& [count, is_factor] = *hint.as<Hint::Rows>();
  return std::clamp(is_factor ? count * estimate : count, 1.0, kMostRows);
}

const Strategy<SipStrategy>& strategy_of(const Hint& hint, const Settings& settings) {
  const std::string& name = hint.as<Hint::Filters>()->strategy;
  for (const Strategy<SipStrategy>* strategy : kSip.all(settings)) {
    if (strategy->name == name) {
      return *strategy;
    }
  }
  refuse(hint, "it must end in none or one of {}{}", fmt::join(settings.choices(kSip), ", "),
         suggestion(name, settings.choices(kSip)));
}

std::string why_no_filter(const PhysicalJoin& join) {
  if (join.keys.empty()) {
    return "the join has no keys";
  }
  if (drops_unmatched_rows(join.kind, other(join.build))) {
    return "no key of the join is a column of a scan that a filter may reach on its probe side";
  }
  return fmt::format("this {} join keeps the probing rows that have no match{}",
                     to_string(join.kind),
                     drops_unmatched_rows(join.kind, join.build) ? "; build its other input" : "");
}

void check_subtree(const hints::Subtree& subtree, const Leaves& leaves, const Survey& survey) {
  const auto require = [](bool holds, const Hint* hint) {
    if (hint != nullptr && !holds) {
      refuse(*hint, "a pass after the search for a join order has changed that join");
    }
  };
  require(std::ranges::count(survey.built, leaves) > 0, subtree.built);
  if (subtree.set.size() > 1) {
    const auto join = survey.joins.find(leaves);
    require(join != survey.joins.end(), subtree.hint);
    require(join->second->as<PhysicalJoin>()->algorithm == subtree.directive().algorithm,
            subtree.algorithm);
  }
}

}  // namespace

struct Steering::Placed {
  Placed(const Plan& plan, std::span<const Hint> hints)
      : outline(plan), demands(hints::place_hints(hints, outline)) {}

  std::optional<size_t> number_of(const JoinGraph& graph) const {
    const auto found =
        std::ranges::find(outline.graphs(), relation_names(graph), &hints::Outline::Graph::names);
    return found != outline.graphs().end() ? std::optional(found - outline.graphs().begin())
                                           : std::nullopt;
  }

  void for_each_subtree(const auto& visit) const {
    for (size_t graph = 0; graph < demands.graphs.size(); ++graph) {
      for (const hints::Subtree& subtree : demands.graphs[graph].subtrees) {
        visit(subtree, outline.graphs()[graph].leaves_of(subtree.set));
      }
    }
  }

  const hints::Outline outline;
  const hints::Demands demands;
};

Steering::Steering(const Plan& plan, std::span<const Hint> hints)
    : hints_(hints), placed_(hints.empty() ? nullptr : std::make_unique<Placed>(plan, hints)) {}

Steering::Steering() = default;
Steering::~Steering() = default;

JoinGraph Steering::with_cross_products(JoinGraph graph) const {
  if (const auto number = placed_ ? placed_->number_of(graph) : std::nullopt) {
    hints::add_cross_products(graph, placed_->demands.graphs[*number].subtrees);
  }
  return graph;
}

void Steering::override_rows(const JoinGraph& graph, SetEstimator& estimates) const {
  if (const auto number = placed_ ? placed_->number_of(graph) : std::nullopt) {
    for (const auto& [set, hint] : placed_->demands.graphs[*number].rows) {
      estimates.override_rows(set, rows_by(*hint, estimates.rows(set)));
    }
  }
}

void Steering::direct(SearchSpace& space) const {
  if (const auto number = placed_ ? placed_->number_of(space.graph) : std::nullopt) {
    const auto& [subtrees, rows] = placed_->demands.graphs[*number];
    std::ranges::transform(rows, std::back_inserter(space.counted), &hints::RowCount::set);
    hints::direct(space, subtrees, placed_->outline.graphs()[*number]);
  }
}

NodePtr Steering::with_rows(NodePtr node) const {
  if (placed_ && node->inputs.empty()) {
    for (const auto& [leaves, hint] : placed_->demands.leaf_rows) {
      if (leaves == placed_->outline.leaves_of(*node)) {
        return make_node(node->op, {}, {rows_by(*hint, node->estimate.rows)});
      }
    }
  }
  return node;
}

std::vector<OwnFilters> Steering::filters(const Plan& plan, const Settings& settings) const {
  std::vector<OwnFilters> own;
  if (!placed_) {
    return own;
  }
  const Survey survey(plan, placed_->outline);
  placed_->for_each_subtree([&](const hints::Subtree& subtree, const Leaves& leaves) {
    if (const Hint* hint = subtree.filters) {
      check_subtree(subtree, leaves, survey);
      const NodePtr& join = survey.joins.at(leaves);
      const auto refuse_if_wanted = [hint, join] {
        if (hint->as<Hint::Filters>()->wants_some()) {
          refuse(*hint, "{}", why_no_filter(*join->as<PhysicalJoin>()));
        }
      };
      own.push_back({join, &strategy_of(*hint, settings), refuse_if_wanted});
    }
  });
  return own;
}

void Steering::force_groupings(const std::function<void(const ForcedAlgorithm&)>& choose) const {
  const Hint* latest = nullptr;
  try {
    choose([&](const NodePtr& grouping) {
      latest = nullptr;  // In case the next line refuses.
      latest = placed_ ? hint_for(*grouping) : nullptr;
      return latest ? std::optional(*latest->as<GroupingAlgorithm>()) : std::nullopt;
    });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Directive || latest == nullptr) {
      throw;
    }
    refuse(*latest, "{}", error.what());
  }
}

const Hint* Steering::hint_for(const Node& grouping) const {
  const Hint* found = nullptr;
  for (const auto& [leaves, hint] : placed_->demands.groupings) {
    if (is_lowest_grouping_of(leaves, grouping, placed_->outline)) {
      if (found != nullptr && found->demand != hint->demand) {
        hints::refuse_both(*hint, *found);
      }
      found = hint;
    }
  }
  return found;
}

std::vector<std::string> Steering::check_obeyed(const Plan& plan) const {
  if (!placed_) {
    return {};
  }
  const Survey survey(plan, placed_->outline);
  placed_->for_each_subtree([&](const hints::Subtree& subtree, const Leaves& leaves) {
    check_subtree(subtree, leaves, survey);
  });
  for (const hints::LeafDemand& demand : placed_->demands.groupings) {
    const auto obeys = [&](const NodePtr& node) {
      return is_lowest_grouping_of(demand.leaves, *node, placed_->outline) &&
             node->as<Aggregate>()->algorithm == *demand.hint->as<GroupingAlgorithm>();
    };
    if (std::ranges::none_of(survey.groupings, obeys)) {
      refuse(*demand.hint, "no GROUP BY or DISTINCT reads all that it names");
    }
  }
  std::vector<std::string> texts;
  std::ranges::transform(hints_, std::back_inserter(texts), &Hint::text);
  return texts;
}

}  // namespace crosswind
