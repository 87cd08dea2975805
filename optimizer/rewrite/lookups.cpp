// A lookup is a join that adds columns and neither drops nor repeats a row: an inner join along a
// foreign key to a whole table, or a left join on a key. If nothing reads those columns it is
// needless, and if only the result does it can wait until a grouping or a top-k has left few rows.
#include <algorithm>

#include "optimizer/rewrite/expressions.h"
#include "optimizer/rewrite/rewrites.h"
#include "optimizer/rewrite/shared_plans.h"
#include "plan/pruning.h"

namespace crosswind::rewrite {
namespace {

// A top-k must drop this share of its input to pay for sorting its output again.
constexpr double kMinDroppedShare = 0.5;

// Whether the equalities are exactly one of the foreign keys from `child` to `parent`.
bool is_foreign_key(const std::vector<ColumnEquality>& equalities, const Scan& child,
                    const Scan& parent) {
  std::vector<std::pair<size_t, size_t>> joined;
  for (const auto& [key, reference] : equalities) {
    joined.emplace_back(index_in_table(child, reference.id), index_in_table(parent, key.id));
  }
  return std::ranges::any_of(child.table->definition.foreign_keys, [&](const ForeignKey& key) {
    std::vector<std::pair<size_t, size_t>> declared;
    for (size_t i = 0; i < key.columns.size(); ++i) {
      declared.emplace_back(key.columns[i], key.referenced_columns[i]);
    }
    return key.table == parent.table->definition.name &&
           std::ranges::is_permutation(declared, joined);
  });
}

// The predicates as equalities of the parent's key and a foreign key somewhere in the tree.
// Empty unless they are just that, and the parent is a whole table.
std::vector<ColumnEquality> follow_foreign_key(const NodePtr& tree, const NodePtr& parent,
                                               const ExprList& predicates, PlanAnalysis& analysis) {
  if (!parent->as<Scan>() || !parent->as<Scan>()->predicates.empty()) {
    return {};
  }
  std::vector<ColumnEquality> equalities;
  NodePtr child;
  for (const ExprPtr& predicate : predicates) {
    const auto equality = as_column_equality(predicate, analysis.outputs(parent));
    if (!equality) {
      return {};
    }
    const NodePtr& origin = origin_of(equality->other.id, tree, analysis);
    if (!origin->as<Scan>() || (child && child != origin)) {
      return {};
    }
    child = origin;
    equalities.push_back(*equality);
  }
  if (!child || !is_foreign_key(equalities, *child->as<Scan>(), *parent->as<Scan>())) {
    return {};
  }
  return equalities;
}

// All that the join with the parent did was to drop rows whose foreign key is NULL.
NodePtr having_parents(const NodePtr& node, const ColumnSet& references, PlanAnalysis& analysis) {
  ExprList checks;
  for (const ColumnRef column :
       outputs_among(node, references - analysis.properties(node).not_null)) {
    checks.push_back(make_is_not_null(make_column(column)));
  }
  return make_filter(node, std::move(checks));
}

// Walks down as column pruning does, so that one removal exposes the next.
class JoinRemoval {
 public:
  explicit JoinRemoval(Context& context) : analysis_(context.analysis), needed_(context.plan) {}

  NodePtr visit(const NodePtr& node) {
    if (const NodePtr rest = without_join(node)) {
      return visit(rest);
    }
    needed_.note_reads(*node);
    return map_inputs(node, [&](const NodePtr& input) { return visit(input); });
  }

 private:
  NodePtr without_join(const NodePtr& node) {
    if (const Join* join = as_join(node, JoinKind::Left)) {
      const bool needless = needed_.among(analysis_.outputs(node->inputs[1])).empty() &&
                            analysis_.matches_at_most_one(node->inputs[1], join->predicates);
      return needless ? node->inputs[0] : nullptr;
    }
    if (const Join* join = as_join(node, JoinKind::Inner)) {
      const NodePtr rest = without_parent(node->inputs[0], node->inputs[1], join->predicates);
      return rest ? rest : without_parent(node->inputs[1], node->inputs[0], join->predicates);
    }
    return nullptr;
  }

  // Readers of the parent's key get the foreign key instead.
  NodePtr without_parent(const NodePtr& rest, const NodePtr& parent, const ExprList& predicates) {
    const ColumnSet read = columns_of(predicates);
    if (!read.contains_all(needed_.among(analysis_.outputs(parent)))) {
      return nullptr;
    }
    const auto equalities = follow_foreign_key(rest, parent, predicates, analysis_);
    if (equalities.empty()) {
      return nullptr;
    }
    std::vector<Map::Output> keys;
    for (const auto& [key, reference] : equalities) {
      if (needed_.contains(key.id)) {
        keys.push_back({key, make_cast(make_column(reference), key.type)});
      }
    }
    return make_map(having_parents(rest, read, analysis_), std::move(keys));
  }

  PlanAnalysis& analysis_;
  NeededColumns needed_;
};

struct Lookup {
  NodePtr table;
  Join join;
  ColumnSet references;  // What the join reads of its other input.
};

// The lookups among the joins directly below a node, whose columns no other operator there reads.
class LookupSearch {
 public:
  LookupSearch(NodePtr tree, PlanAnalysis& analysis) : tree_(std::move(tree)), analysis_(analysis) {
    collect(tree_);
  }

  std::optional<Lookup> find(const std::function<bool(const Lookup&)>& wanted) const {
    for (Lookup lookup : candidates_) {
      const ColumnSet& columns = analysis_.outputs(lookup.table);
      const bool inner = lookup.join.kind == JoinKind::Inner;
      bool read_elsewhere = other_reads_.intersects(columns);
      for (const Conjunct& conjunct : conjuncts_) {
        if (conjunct.columns.intersects(columns) && inner && !conjunct.padded) {
          lookup.join.predicates.push_back(conjunct.predicate);
        } else if (conjunct.columns.intersects(columns) && conjunct.padded != lookup.table) {
          read_elsewhere = true;
        }
      }
      const ExprList& predicates = lookup.join.predicates;
      lookup.references = columns_of(predicates) - columns;
      if (!read_elsewhere && wanted(lookup) &&
          (inner ? !follow_foreign_key(tree_, lookup.table, predicates, analysis_).empty()
                 : analysis_.matches_at_most_one(lookup.table, predicates))) {
        return lookup;
      }
    }
    return std::nullopt;
  }

 private:
  struct Conjunct {
    ExprPtr predicate;
    ColumnSet columns;
    NodePtr padded;  // The right input of its join, if that is a left join.
  };

  void collect(const NodePtr& node) {
    const bool inner = as_join(node, JoinKind::Inner) != nullptr;
    if (inner || as_join(node, JoinKind::Left)) {
      const Join& join = *node->as<Join>();
      for (const ExprPtr& predicate : join.predicates) {
        conjuncts_.push_back({predicate, columns_of(predicate), inner ? nullptr : node->inputs[1]});
      }
      for (const NodePtr& input : node->inputs) {
        if (!inner && input == node->inputs[1]) {
          candidates_.push_back({input, join});
        } else if (inner && input->as<Scan>()) {
          candidates_.push_back({input});
        } else {
          collect(input);
        }
      }
    } else if (node->as<Filter>() || node->as<Map>() ||
               (node->as<Join>() && !as_join(node, JoinKind::Full))) {
      other_reads_ |= columns_read(node->op);
      collect(node->inputs[0]);
    }
  }

  NodePtr tree_;
  PlanAnalysis& analysis_;
  std::vector<Lookup> candidates_;
  std::vector<Conjunct> conjuncts_;
  ColumnSet other_reads_;
};

NodePtr without_lookup(const NodePtr& node, const Lookup& lookup, PlanAnalysis& analysis) {
  const ColumnSet& columns = analysis.outputs(lookup.table);
  if (!analysis.outputs(node).intersects(columns)) {
    return node;
  }
  const auto recurse = [&](const NodePtr& input) {
    return without_lookup(input, lookup, analysis);
  };
  if (as_join(node, JoinKind::Left) && node->inputs[1] == lookup.table) {
    return node->inputs[0];
  }
  const Join* join = as_join(node, JoinKind::Inner);
  if (join == nullptr) {
    return map_inputs(node, recurse);
  }
  ExprList kept;
  ExprList moved;
  for (const ExprPtr& predicate : join->predicates) {
    (columns_of(predicate).intersects(columns) ? moved : kept).push_back(predicate);
  }
  const NodePtr rest =
      std::ranges::count(node->inputs, lookup.table) > 0
          ? make_filter(node->inputs[node->inputs[0] == lookup.table ? 1 : 0], std::move(kept))
          : with_predicates(map_inputs(node, recurse), std::move(kept));
  return moved.empty() ? rest : having_parents(rest, columns_of(moved), analysis);
}

// The group keys must determine what the lookup reads, or grouping by that too would split groups.
NodePtr postpone_past_grouping(const NodePtr& node, PlanAnalysis& analysis) {
  Aggregate aggregate = *node->as<Aggregate>();
  const NodePtr& input = node->inputs[0];
  const ColumnSet arguments = columns_read(Aggregate{.outputs = aggregate.outputs});
  const auto lookup = LookupSearch(input, analysis).find([&](const Lookup& candidate) {
    return !candidate.references.empty() &&
           !arguments.intersects(analysis.outputs(candidate.table)) &&
           analysis.properties(input)
               .closure(ColumnSet(aggregate.keys))
               .contains_all(candidate.references);
  });
  if (!lookup) {
    return node;
  }
  std::erase_if(aggregate.keys,
                [&](ColumnRef key) { return analysis.outputs(lookup->table).contains(key.id); });
  for (const ColumnRef reference : outputs_among(input, lookup->references)) {
    add_key(aggregate, reference);
  }
  const NodePtr grouped =
      make_node(std::move(aggregate), {without_lookup(input, *lookup, analysis)});
  return make_node(lookup->join, {postpone_past_grouping(grouped, analysis), lookup->table});
}

// The result is in no order.
NodePtr postpone_past_top_k(const NodePtr& node, Context& context) {
  PlanAnalysis& analysis = context.analysis;
  const NodePtr& input = node->inputs[0];
  const auto limit = static_cast<double>(*node->as<Sort>()->limit);
  const auto lookup = LookupSearch(input, analysis).find([&](const Lookup& candidate) {
    return !columns_read(node->op).intersects(analysis.outputs(candidate.table));
  });
  if (!lookup || limit > (1 - kMinDroppedShare) * context.estimator.rows(input)) {
    return node;
  }
  const NodePtr top = with_inputs(node, {without_lookup(input, *lookup, analysis)});
  return make_node(lookup->join, {postpone_past_top_k(top, context), lookup->table});
}

}  // namespace

void remove_needless_joins(Context& context) {
  JoinRemoval removal(context);
  rewrite_readers_first(context.plan, [&](const NodePtr& root) { return removal.visit(root); });
}

void postpone_lookups(Context& context) {
  rewrite_bottom_up(context.plan, [&](const NodePtr& node) {
    if (const auto* aggregate = node->as<Aggregate>(); aggregate && !aggregate->keys.empty()) {
      return postpone_past_grouping(node, context.analysis);
    }
    const auto* sort = node->as<Sort>();
    const NodePtr joined = sort && sort->limit ? postpone_past_top_k(node, context) : node;
    return joined == node ? node : make_node(Sort{.keys = sort->keys}, {joined});
  });
}

}  // namespace crosswind::rewrite
