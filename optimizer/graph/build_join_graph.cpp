// Takes a tree of Joins and Filters apart, from the leaves up.
//
// Conflicts between two non-inner joins are left to conflicts.h. Those with inner joins and filters
// come down to two rules, which hold for each conjunct alone:
// - a conjunct that reads a padded column needs the outer join that pads it;
// - a join that pads or hides an input needs every inner join and conjunct in that input.
#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <utility>

#include "core/error.h"
#include "optimizer/graph/conflicts.h"
#include "optimizer/graph/cross_products.h"
#include "optimizer/graph/join_graph.h"
#include "plan/properties.h"

namespace crosswind {
namespace {

void collect_relations(const NodePtr& node, std::vector<Relation>& relations) {
  if (!is_join_tree(*node)) {
    relations.push_back({node});
    return;
  }
  for (const NodePtr& input : node->inputs) {
    collect_relations(input, relations);
  }
}

struct Subtree : WrittenJoin::Input {
  Scope scope;
};

class GraphBuilder {
 public:
  explicit GraphBuilder(std::vector<Relation> relations) : graph_(std::move(relations)) {}

  JoinGraph build(const NodePtr& tree) && {
    const Scope outermost = add(tree).scope;
    graph_.scopes.push_back(outermost);
    for (WrittenJoin& join : joins_) {
      graph_.add_edge(join.reordered.left, join.reordered.right);
      graph_.non_inner_joins.push_back(std::move(join.reordered));
    }
    add_classes();
    graph_.index_conjuncts();
    add_cross_products(graph_);
    return std::move(graph_);
  }

 private:
  Subtree add(const NodePtr& node) {
    if (!is_join_tree(*node)) {
      return add_relation(*node);
    }
    Subtree tree = add(node->inputs[0]);
    if (const auto* filter = node->as<Filter>()) {
      add_conjuncts(filter->predicates, tree);
      return tree;
    }
    const Join& join = *node->as<Join>();
    const Subtree right = add(node->inputs[1]);
    if (join.kind != JoinKind::Inner) {
      add_non_inner_join(join, tree, right);
      return tree;
    }
    tree.relations |= right.relations;
    tree.columns |= right.columns;
    tree.pinned |= right.pinned;
    tree.scope.insert(tree.scope.end(), right.scope.begin(), right.scope.end());
    for (const RelationSet& input : tree.scope) {
      tree.pinned |= input;
    }
    add_conjuncts(join.predicates, tree);
    return tree;
  }

  Subtree add_relation(const Node& node) {
    const RelationSet relation = RelationSet::of(padded_by_.size());
    padded_by_.emplace_back();
    const std::vector<ColumnRef> columns = output_columns(node);
    for (const ColumnRef& column : columns) {
      owners_[column.id] = relation;
    }
    return {{relation, ColumnSet(columns)}, {relation}};
  }

  // `left` becomes the joined tree.
  void add_non_inner_join(const Join& join, Subtree& left, const Subtree& right) {
    const bool full = join.kind == JoinKind::Full;
    WrittenJoin written{left, right, {join}};
    NonInnerJoin& reordered = written.reordered;
    RelationSet reads;
    if (join.mark && join.mark->test) {
      reads = relations_of(join.mark->test);
    }
    for (const ExprPtr& predicate : join.predicates) {
      reordered.conditions.push_back(condition_of(predicate));
      reads |= reordered.conditions.back().needs;
    }
    const auto needed_of = [&](const Subtree& input) {
      return reads.intersects(input.relations) ? reads & input.relations : input.relations;
    };
    // A single join fails on a second match, so it must see no row that the query spares it.
    reordered.left = join.kind == JoinKind::Single ? left.relations : needed_of(left);
    reordered.left |= full ? left.pinned : RelationSet{};
    reordered.right = needed_of(right) | right.pinned;
    add_conflicts(written, joins_);

    const RelationSet needs = with_padding_joins(reordered.needs());
    const RelationSet padded = full ? left.relations | right.relations : right.relations;
    for (const size_t relation : padded) {
      padded_by_[relation] |= needs;
    }
    graph_.scopes.push_back(right.scope);
    if (full) {
      graph_.scopes.push_back(std::exchange(left.scope, {needs}));
      left.pinned = {};
    }
    left.relations |= right.relations;
    left.columns |= right.columns;
    if (join.mark) {
      owners_[join.mark->column.id] = reordered.right;
      left.columns.insert(join.mark->column.id);
    }
    joins_.push_back(std::move(written));
  }

  void add_conjuncts(const ExprList& predicates, Subtree& tree) {
    for (const ExprPtr& predicate : predicates) {
      const RelationSet reads = relations_of(predicate);
      const RelationSet needs = reads.empty() ? tree.scope.front() : with_padding_joins(reads);
      tree.pinned |= needs;
      if (needs.size() == 1) {
        graph_.relations[needs.lowest()].filters.push_back(predicate);
      } else if (equates_unpadded_columns(*predicate)) {
        equalities_.push_back(predicate);
      } else {
        Condition condition = condition_of(predicate);
        condition.needs = needs;
        add_edge_for(condition, reads);
        graph_.conditions.push_back(std::move(condition));
      }
    }
  }

  bool equates_unpadded_columns(const Expr& predicate) const {
    return predicate.kind == ExprKind::Compare && predicate.comparison == Comparison::Equal &&
           std::ranges::all_of(predicate.children, [&](const ExprPtr& side) {
             return side->kind == ExprKind::Column && padded_by_[owner_of(side)].empty();
           });
  }

  // A conjunct that does not fall into two halves joins nothing, and waits until it can filter.
  void add_edge_for(const Condition& condition, const RelationSet& reads) {
    RelationSet left;
    RelationSet right;
    if (condition.sides) {
      left = graph_.terms[condition.sides->left].relations;
      right = graph_.terms[condition.sides->right].relations;
    } else if (reads.size() == 2) {
      left = RelationSet::of(reads.lowest());
      right = reads - left;
    } else {
      return;
    }
    left = with_padding_joins(left);
    right = with_padding_joins(right);
    if (!left.intersects(right)) {
      graph_.add_edge(left, right);
    }
  }

  Condition condition_of(const ExprPtr& predicate) {
    Condition condition{predicate, relations_of(predicate)};
    if (is_equality(predicate)) {
      const RelationSet left = relations_of(predicate->children[0]);
      const RelationSet right = relations_of(predicate->children[1]);
      if (!left.empty() && !right.empty() && !left.intersects(right)) {
        condition.sides = {add_term(predicate->children[0]), add_term(predicate->children[1])};
      }
    }
    return condition;
  }

  void add_classes() {
    boost::unordered_flat_map<ColumnId, size_t> positions;
    ExprList columns;
    boost::disjoint_sets_with_storage<> sets(2 * equalities_.size());
    const auto position_of = [&](const ExprPtr& column) {
      const auto [entry, is_new] = positions.emplace(column->column, columns.size());
      if (is_new) {
        columns.push_back(column);
      }
      return entry->second;
    };
    for (const ExprPtr& equality : equalities_) {
      const size_t left = position_of(equality->children[0]);
      sets.union_set(left, position_of(equality->children[1]));
    }
    std::vector<ExprList> classes(columns.size());
    for (size_t i = 0; i < columns.size(); ++i) {
      classes[sets.find_set(i)].push_back(columns[i]);
    }
    std::erase(classes, ExprList());
    for (ExprList& members : classes) {
      add_class(std::move(members));
    }
  }

  void add_class(ExprList columns) {
    std::ranges::sort(columns, {}, [&](const ExprPtr& column) {
      return std::pair(-graph_.relations[owner_of(column)].node->estimate.rows, owner_of(column));
    });
    EquivalenceClass equal;
    for (const ExprPtr& column : columns) {
      const size_t relation = owner_of(column);
      if (equal.relations.contains(relation)) {
        const ExprPtr& member = graph_.terms[equal.members.back()].expression;
        graph_.relations[relation].filters.push_back(
            make_compare(Comparison::Equal, member, column));
        continue;
      }
      for (const size_t other : equal.relations) {
        graph_.add_edge(RelationSet::of(other), RelationSet::of(relation));
      }
      equal.members.push_back(add_term(column));
      equal.relations |= RelationSet::of(relation);
    }
    graph_.classes.push_back(std::move(equal));
  }

  TermId add_term(const ExprPtr& expression) {
    graph_.terms.push_back({expression, relations_of(expression)});
    return static_cast<TermId>(graph_.terms.size() - 1);
  }

  RelationSet relations_of(const ExprPtr& expression) const {
    RelationSet relations;
    for_each_column(expression, [&](ColumnRef column) {
      const auto owner = owners_.find(column.id);
      ensure(owner != owners_.end(), "a join reads a column that none of its inputs has");
      relations |= owner->second;
    });
    return relations;
  }

  size_t owner_of(const ExprPtr& column) const { return owners_.at(column->column).lowest(); }

  RelationSet with_padding_joins(const RelationSet& relations) const {
    RelationSet needs = relations;
    for (RelationSet seen; seen != needs;) {
      const RelationSet unseen = needs - seen;
      seen = needs;
      for (const size_t relation : unseen) {
        needs |= padded_by_[relation];
      }
    }
    return needs;
  }

  JoinGraph graph_;
  // What makes each column. A mark belongs to its join's right input, and so counts as padded.
  boost::unordered_flat_map<ColumnId, RelationSet> owners_;
  // For each relation, what is needed by the joins so far that pad or hide it.
  std::vector<RelationSet> padded_by_;
  std::vector<WrittenJoin> joins_;
  ExprList equalities_;  // That go into classes.
};

}  // namespace

JoinGraph build_join_graph(const NodePtr& tree) {
  std::vector<Relation> relations;
  collect_relations(tree, relations);
  ensure(relations.size() <= RelationSet::kCapacity, "a join graph has too many relations");
  return GraphBuilder(std::move(relations)).build(tree);
}

}  // namespace crosswind
