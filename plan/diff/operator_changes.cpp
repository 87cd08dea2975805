// Operators that were added, removed or moved, or that work in another way.
#include <fmt/format.h>

#include <algorithm>

#include "plan/diff/changes.h"
#include "plan/diff/wording.h"

namespace crosswind::diff {
namespace {

// Operators whose changes are of a kind of their own.
constexpr std::pair<std::string_view, std::string_view> kKinds[] = {
    {"Aggregate", kAggregate},
    {"SharedScan", kSharing},
};

std::string_view kind_for(const SavedNode& node, std::string_view otherwise) {
  const auto* found =
      std::ranges::find(kKinds, node.name, &std::pair<std::string_view, std::string_view>::first);
  return found == std::end(kKinds) ? otherwise : found->second;
}

bool is_displaced(const SavedNode& node) {
  return (!node.partner || node.moved) && !node.is_pass && !change_of(node);
}

Difference displacement(const SavedNode& node) {
  const auto where = [](const SavedNode& one) -> std::string {
    if (one.is_leaf()) {
      return "present";
    }
    if (one.is_join()) {
      return place_of(one);
    }
    const bool same_scope = one.partner && one.partner->scope == one.scope;
    return "over " +
           (same_scope ? title_of(one.inputs[0]->past_exchanges()) : relations_under(one));
  };
  return {title_of(node), states_of(node, where, "absent")};
}

void add_displacement(Changes& changes, SavedNode& node) {
  Change& change = changes.add(kind_for(node, kOperator), displacement(node));
  Changes::assign(change, node);
  changes.measure_output(change, node);
  if (node.moved) {
    change.measure = "rows in";
    change.rows[node.side] = changes.rows(node.inputs[0]->past_exchanges());
    change.rows[1 - node.side] = changes.rows(node.partner->inputs[0]->past_exchanges());
  }
}

void add_consequence(Change& cause, SavedNode& node) {
  cause.consequences.push_back(displacement(node));
  Changes::assign(cause, node);
}

// What is worth fetching late depends on what the joins build. And an operator among reordered
// joins cannot help standing elsewhere.
Change* joins_that_displaced(const SavedNode& node) {
  if (node.name == "Fetch") {
    return change_near(node, moves_joins);
  }
  if (!node.moved || kind_for(node, kOperator) != kOperator) {
    return nullptr;
  }
  Change* reordering = reordering_around(node);
  return reordering == reordering_around(*node.partner) ? reordering : nullptr;
}

bool groups_differently(const SavedNode& node) {
  return node.name == "Aggregate" && node.field("algorithm") != node.partner->field("algorithm");
}

// They decide which order a grouping's rows arrive in, and which table it could share.
Change* joins_moved_below(const SavedNode& grouping) {
  for (const SavedNode* below : grouping.subtree) {
    for (Change* change : below->changes) {
      if (moves_joins(*change)) {
        return change;
      }
    }
  }
  return nullptr;
}

// Such as "semi hash join of orders", or "Sort limit=10".
std::string algorithm_of(const SavedNode& node) {
  if (node.is_join()) {
    return fmt::format("{} {} join{}", node.field("kind"), join_algorithm(node),
                       node.preserved() ? " of " + relations_under(*node.preserved()) : "");
  }
  if (groups_differently(node)) {
    std::string text(node.field("algorithm").empty() ? "hash_aggregate" : node.field("algorithm"));
    std::ranges::replace(text, '_', ' ');
    return (node.field("partial").empty() ? "" : "partial ") + text;
  }
  std::string text = node.name;
  for (const Term& term : node.terms) {
    if (!term.names_columns && term.field != "partitions") {
      text += fmt::format(" {}={}", term.field, term.text);
    }
  }
  return node.sub_plan ? text + " of " + relations_under(*node.sub_plan) : text;
}

bool works_differently(const SavedNode& a, const SavedNode& b) {
  const auto differ = [](const SavedNode* one, const SavedNode* other) {
    return (one ? one->scope : 0) != (other ? other->scope : 0);
  };
  const auto has_changed_literal = [](const SavedNode& node) {
    return std::ranges::any_of(node.terms, [](const Term& term) {
      return term.changed && !term.names_columns && term.field != "partitions";
    });
  };
  return (a.is_join() ? join_algorithm(a) != join_algorithm(b) : a.name != b.name) ||
         has_changed_literal(a) || has_changed_literal(b) || differ(a.preserved(), b.preserved()) ||
         differ(a.sub_plan, b.sub_plan);
}

// The terms of each field that only one of the partners has, and that nothing has named yet.
std::map<std::string, BySide<std::vector<std::string>>> changed_details(const SavedNode& node) {
  std::map<std::string, BySide<std::vector<std::string>>> fields;
  for (const SavedNode* one : {&node, static_cast<const SavedNode*>(node.partner)}) {
    for (const Term& term : one->terms) {
      const bool named = one->is_predicate(term) && (term.field != "keys" || change_of(*one));
      if (term.changed && term.names_columns && !term.filter && !named) {
        fields[term.field][one->side].push_back(term.text);
      }
    }
  }
  return fields;
}

// Whether it may alter the columns that other operators read and make.
bool reshapes(const Change& change) { return change.kind != kPruning; }

}  // namespace

void name_sharing(Changes& changes) {
  for (const size_t side : {0, 1}) {
    for (const SavedNode* graft : changes.sides[side].nodes) {
      if (!graft->sub_plan || graft->is_leaf()) {
        continue;
      }
      Change& change = changes.add(kSharing, {relations_under(*graft)});
      change.difference.states[side] = "computed once and stored";
      change.difference.states[1 - side] = "computed where it is read";
      change.measure = "rows stored";
      change.rows[side] = changes.rows(*graft->sub_plan);
      for (SavedNode* node : changes.sides[side].nodes) {
        if (node->sub_plan == graft->sub_plan) {
          Changes::assign(change, *node);
        }
      }
      const std::set<std::string> tables = graft->tables();
      for (SavedNode* copy : changes.sides[1 - side].nodes) {
        if (copy->scope == 0 && is_displaced(*copy) &&
            std::ranges::includes(tables, copy->tables())) {
          Changes::assign(change, *copy);
        }
      }
    }
  }
}

// Filters, Maps, enforcers and exchanges are left for later: they come and go with predicates and
// with other operators.
void name_operators(Changes& changes) {
  for (const SavedPlan& plan : changes.sides) {
    for (SavedNode* node : plan.nodes) {
      if (!is_displaced(*node)) {
        continue;
      }
      const SavedNode* parent = node->parent;
      if (node->scope == 0 && parent && !parent->partner && change_of(*parent)) {
        Changes::assign(*change_of(*parent), *node);
      } else if (node->name == "Filter" || node->name == "Map" || node->served ||
                 node->is_enforcer()) {
        continue;
      } else if (Change* cause = joins_that_displaced(*node)) {
        add_consequence(*cause, *node);
      } else {
        add_displacement(changes, *node);
      }
    }
  }
}

void name_algorithms(Changes& changes) {
  for (SavedNode* node : changes.sides[0].nodes) {
    if (!node->partner || node->is_pass || node->is_exchange() || change_of(*node, kJoinOrder) ||
        !works_differently(*node, *node->partner)) {
      continue;
    }
    const bool has_algorithms =
        node->is_join() || node->name == "Sort" || groups_differently(*node);
    const std::string subject = node->is_join() ? place_of(*node) : relations_under(*node);
    if (Change* cause = groups_differently(*node) ? joins_moved_below(*node) : nullptr) {
      cause->consequences.push_back({"grouping of " + subject, states_of(*node, algorithm_of)});
      Changes::assign(*cause, *node);
      continue;
    }
    Change& change = changes.add(has_algorithms ? kAlgorithm : kind_for(*node, kOperator),
                                 {subject, states_of(*node, algorithm_of)});
    Changes::assign(change, *node);
    changes.measure_output(change, *node);
    for (const SavedNode* one : {node, node->partner}) {
      for (SavedNode* input : one->inputs) {
        if (input->is_enforcer() && is_displaced(*input)) {
          add_consequence(change, *input);
        }
      }
    }
  }
}

void name_details(Changes& changes) {
  for (const SavedPlan& plan : changes.sides) {
    for (SavedNode* node : plan.nodes) {
      if (!is_displaced(*node)) {
        continue;
      }
      if (Change* cause = change_near(*node, reshapes)) {
        add_consequence(*cause, *node);
      } else {
        add_displacement(changes, *node);
      }
    }
  }
  for (SavedNode* node : changes.sides[0].nodes) {
    if (!node->partner || node->is_exchange()) {
      continue;
    }
    for (const auto& [field, texts] : changed_details(*node)) {
      Difference difference{fmt::format("{} of {}", field, place_of(*node)),
                            {listed(texts[0]), listed(texts[1])}};
      Change* change = change_near(*node, reshapes);
      if (change) {
        change->consequences.push_back(std::move(difference));
      } else {
        change = &changes.add(node->is_join() ? kPredicate : kind_for(*node, kOperator),
                              std::move(difference));
        changes.measure_output(*change, *node);
      }
      Changes::assign(*change, *node);
    }
  }
}

// Such as the kind of hash table. Beside another change, it follows from the rows that arrive.
void name_run_time_choices(Changes& changes) {
  const auto choices = [](const SavedNode& node) {
    std::vector<std::string> texts;
    for (const auto& [name, choice] : node.choices) {
      texts.push_back(fmt::format("{} {}", choice, name));
    }
    return listed(texts);
  };
  std::set<const Change*> made_here;
  const auto reshapes_plan = [&](const Change& change) { return !made_here.contains(&change); };
  for (SavedNode* node : changes.sides[0].nodes) {
    // An operator that never ran has made no choice.
    if (!node->partner || node->is_exchange() || node->choices.empty() ||
        node->partner->choices.empty() || node->choices == node->partner->choices) {
      continue;
    }
    Difference difference{place_of(*node), states_of(*node, choices)};
    Change* change = change_of(*node) ? change_of(*node) : change_near(*node, reshapes_plan);
    if (change) {
      change->consequences.push_back(std::move(difference));
    } else {
      change = &changes.add(kAlgorithm, std::move(difference));
      made_here.insert(change);
      changes.measure_output(*change, *node);
    }
    Changes::assign(*change, *node);
  }
}

}  // namespace crosswind::diff
