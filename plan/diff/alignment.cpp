#include "plan/diff/alignment.h"

#include <algorithm>
#include <functional>
#include <tuple>
#include <unordered_map>

#include "plan/diff/exchanges.h"

namespace crosswind::diff {
namespace {

// With more possible pairs than this, operators that are not quite alike are paired in order.
constexpr size_t kMostPairsWeighed = 250'000;

using Traits = std::set<Digest>;

struct Candidate {
  SavedNode* node = nullptr;
  Traits traits;
};

// Those of each side that may be paired with each other, in the order that settles ties.
using Pool = std::array<std::vector<Candidate>, 2>;

template <class Item>
double similarity(const std::set<Item>& a, const std::set<Item>& b) {
  const auto common = static_cast<double>(
      std::ranges::count_if(a, [&](const Item& item) { return b.contains(item); }));
  return common == 0 ? 0 : common / (static_cast<double>(a.size() + b.size()) - common);
}

void pair(SavedNode& a, SavedNode& b) {
  a.partner = &b;
  b.partner = &a;
}

void pair_in_order(const Pool& pool) {
  for (size_t i = 0; i < std::min(pool[0].size(), pool[1].size()); ++i) {
    pair(*pool[0][i].node, *pool[1][i].node);
  }
}

// Pairs those with the same traits, and then the most similar first.
void pair_up(Pool pool, bool needs_common_trait) {
  std::map<Traits, Pool> alike;
  for (const size_t side : {0, 1}) {
    for (const Candidate& candidate : pool[side]) {
      alike[candidate.traits][side].push_back({candidate.node});
    }
  }
  for (const auto& [traits, group] : alike) {
    if (group[0].size() == group[1].size() && !(needs_common_trait && traits.empty())) {
      pair_in_order(group);
    }
  }
  for (std::vector<Candidate>& side : pool) {
    std::erase_if(side, [](const Candidate& candidate) { return candidate.node->partner; });
  }
  if (pool[0].size() * pool[1].size() > kMostPairsWeighed) {
    if (!needs_common_trait) {
      pair_in_order(pool);
    }
    return;
  }
  std::vector<std::tuple<double, size_t, size_t>> pairs;
  for (size_t a = 0; a < pool[0].size(); ++a) {
    for (size_t b = 0; b < pool[1].size(); ++b) {
      const double score = similarity(pool[0][a].traits, pool[1][b].traits);
      if (score > 0 || !needs_common_trait) {
        pairs.emplace_back(-score, a, b);
      }
    }
  }
  std::ranges::sort(pairs);
  for (const auto& [score, a, b] : pairs) {
    if (!pool[0][a].node->partner && !pool[1][b].node->partner) {
      pair(*pool[0][a].node, *pool[1][b].node);
    }
  }
}

// Only leaves that agree in this can be the same relation.
Digest relation_kind(const SavedNode& leaf) {
  return digest(digest(leaf.name) + (leaf.is_pass ? 1 : 0), digest(leaf.table));
}

// The leaves in the query's order, with what marks each out wherever its predicates are tested.
std::vector<Candidate> relations_of(const SavedPlan& plan) {
  std::unordered_map<const SavedNode*, Traits> traits;
  for (const SavedNode* node : plan.nodes) {
    for (const Term& term : node->terms) {
      if (node->is_predicate(term) && term.relations.size() == 1) {
        traits[term.relations[0]].insert(term.shape);
      } else if (node->is_leaf() && !term.filter && term.field != "implied" &&
                 term.field != "partitions") {
        traits[node].insert(term.shape);
      }
    }
    if (node->sub_plan) {
      for (const std::string& table : node->sub_plan->tables()) {
        traits[node].insert(digest(table));
      }
    }
  }
  std::vector<Candidate> relations;
  for (SavedNode* node : plan.nodes) {
    if (node->is_leaf()) {
      relations.push_back({node, std::move(traits[node])});
    }
  }
  std::ranges::stable_sort(relations, {}, [](const Candidate& c) { return c.node->query_order; });
  return relations;
}

void spread_scopes(SavedPlan& plan) {
  std::for_each(plan.nodes.rbegin(), plan.nodes.rend(), [](SavedNode* node) {
    for (const SavedNode* input : node->inputs) {
      node->scope += input->scope;
    }
  });
}

// A sub-plan that only one side shares goes below its first reader, where the other has a copy.
void graft_unshared(Sides& sides) {
  std::array<std::map<const SavedNode*, std::set<std::string>>, 2> tables;
  for (const size_t side : {0, 1}) {
    for (const SavedNode* node : sides[side].nodes) {
      if (node->sub_plan && !tables[side].contains(node->sub_plan)) {
        tables[side][node->sub_plan] = node->sub_plan->tables();
      }
    }
  }
  for (const size_t side : {0, 1}) {
    for (const Candidate& leaf : relations_of(sides[side])) {
      const SavedNode* sub_plan = leaf.node->sub_plan;
      if (!sub_plan || sub_plan->parent || sub_plan->contains(*leaf.node)) {
        continue;
      }
      const auto resembles = [&](const auto& other) {
        return similarity(tables[side][sub_plan], other.second) >= 0.5;
      };
      if (std::ranges::none_of(tables[1 - side], resembles)) {
        sides[side].graft(*leaf.node);
      }
    }
  }
}

void pair_relations(Sides& sides) {
  const std::array relations{relations_of(sides[0]), relations_of(sides[1])};
  for (const bool by_alias : {true, false}) {
    std::map<Digest, Pool> pools;
    for (const size_t side : {0, 1}) {
      for (const Candidate& relation : relations[side]) {
        if (const SavedNode& leaf = *relation.node; !leaf.partner) {
          const Digest alias = by_alias ? digest(leaf.alias) : 0;
          pools[digest(relation_kind(leaf), alias)][side].push_back(relation);
        }
      }
    }
    for (auto& [kind, pool] : pools) {
      pair_up(std::move(pool), false);
    }
  }
  Digest count = 0;
  for (const Candidate& relation : relations[0]) {
    if (SavedNode& leaf = *relation.node; leaf.partner) {
      leaf.scope = leaf.partner->scope = digest(++count, 0);
    }
  }
}

// Pairs the operators that have no partner yet, within the pools that `pool_of` puts them in.
void pair_operators(Sides& sides, bool needs_common_trait,
                    const std::function<std::optional<Digest>(const SavedNode&)>& pool_of) {
  std::map<std::pair<std::string, Digest>, Pool> pools;
  for (const size_t side : {0, 1}) {
    for (SavedNode* node : sides[side].nodes) {
      const std::optional<Digest> pool = pool_of(*node);
      if (node->is_leaf() || node->partner || !pool) {
        continue;
      }
      Traits traits;
      for (const Term& term : node->terms) {
        if (term.names_columns || !needs_common_trait) {
          traits.insert(term.key());
        }
      }
      const std::string kind = node->is_join()       ? "Join"
                               : node->is_enforcer() ? "Enforcer"
                                                     : node->name;
      pools[{kind, *pool}][side].push_back({node, traits});
    }
  }
  for (auto& [key, pool] : pools) {
    pair_up(std::move(pool), needs_common_trait);
  }
}

// Operators of one scope form a chain. One has moved if it has left its chain or its place in it.
void find_moves(SavedPlan& plan) {
  std::unordered_map<Digest, const SavedNode*> lowest;
  for (SavedNode* node : plan.nodes) {
    if (!node->partner || (node->scope == 0 && node->partner->scope == 0)) {
      continue;
    }
    const SavedNode*& above = lowest[node->scope];
    if (node->scope != node->partner->scope || (above && !above->contains(*node->partner))) {
      node->moved = node->partner->moved = true;
    } else {
      above = node->partner;
    }
  }
}

// A join's exchanges go by their relations alone, so that they keep their partners in a new order.
std::optional<Digest> pool_of_servant(const SavedNode& node) {
  const bool is_over_grouping =
      node.name == "Map" && !node.is_leaf() && node.inputs[0]->name == "Aggregate";
  const SavedNode* served = is_over_grouping ? node.inputs[0] : node.served;
  if (!served || node.scope == 0 || !(served->is_join() || served->partner)) {
    return std::nullopt;
  }
  return served->is_join() ? node.scope
                           : digest(node.scope, (node.side == 0 ? served : served->partner)->id);
}

bool is_paired_last(const SavedNode& node) { return node.served || may_finish_grouping(node); }

// Names each relation by what a diff would pair it by.
void number_relations(SavedPlan& plan) {
  std::vector<Candidate> relations = relations_of(plan);
  std::ranges::stable_sort(relations, {}, [](const Candidate& relation) {
    return std::tie(relation.traits, relation.node->alias);
  });
  std::unordered_map<Digest, Digest> counts;
  for (const Candidate& relation : relations) {
    const Digest kind = relation_kind(*relation.node);
    relation.node->scope = digest(kind, ++counts[kind]);
  }
}

}  // namespace

void align(Sides& sides) {
  for (SavedNode* node : sides[1].nodes) {
    node->side = 1;
  }
  std::ranges::for_each(sides, find_served);
  graft_unshared(sides);
  pair_relations(sides);
  std::ranges::for_each(sides, spread_scopes);
  pair_operators(sides, false, [](const SavedNode& node) {
    return node.scope == 0 || is_paired_last(node)
               ? std::nullopt
               : std::optional(digest(node.scope, node.branches() ? 1 : 0));
  });
  pair_operators(sides, true, [](const SavedNode& node) {
    const bool may_move = !node.branches() && !node.sub_plan && !node.is_enforcer();
    return may_move && !is_paired_last(node) ? std::optional<Digest>(0) : std::nullopt;
  });
  find_moves(sides[0]);
  pair_operators(sides, false, pool_of_servant);
}

Digest fingerprint_of(SavedPlan& plan) {
  number_relations(plan);
  spread_scopes(plan);
  const auto scope_of = [](const SavedNode* node) { return node ? node->scope : 0; };
  std::unordered_map<const SavedNode*, Digest> below;  // Null stands for the whole plan.
  std::for_each(plan.nodes.rbegin(), plan.nodes.rend(), [&](const SavedNode* node) {
    Digest own = digest(digest(node->name), node->scope);
    for (const SavedNode* role : {node->preserved(), static_cast<const SavedNode*>(node->built),
                                  static_cast<const SavedNode*>(node->sub_plan)}) {
      own = digest(own, scope_of(role));
    }
    for (const Term& term : node->terms) {
      own += term.filter || term.field == "partitions" ? 0 : digest(digest(term.field), term.key());
    }
    const Digest whole = digest(own, below[node]);
    below[node->parent] += whole;
  });
  Digest whole = below[nullptr];
  for (const FilterEdge& edge : plan.filters) {
    whole += edge.key();
  }
  for (SavedNode* node : plan.nodes) {
    node->scope = 0;
  }
  return whole;
}

}  // namespace crosswind::diff
