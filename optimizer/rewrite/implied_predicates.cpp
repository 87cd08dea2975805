// Rewrites that add conjuncts which the others imply, but which can be pushed further than they.
// Nothing that they add can fail. Pushdown then moves it.
#include "optimizer/rewrite/implied_predicates.h"

#include <algorithm>
#include <unordered_map>

#include "optimizer/rewrite/editing.h"
#include "optimizer/rewrite/expressions.h"
#include "optimizer/rewrite/rewrites.h"

namespace crosswind::rewrite {
namespace {

// Adds what the disjunction implies for each relation that the node joins.
void add_implied(const ExprPtr& disjunction, const NodePtr& node, PlanAnalysis& analysis,
                 ExprList& predicates) {
  const ColumnSet read = columns_of(disjunction);
  const ColumnSet& columns = analysis.outputs(node);
  if (!columns.intersects(read)) {
    return;
  }
  if (const auto* join = node->as<Join>(); join != nullptr && join->kind != JoinKind::Full) {
    add_implied(disjunction, node->inputs[0], analysis, predicates);
    if (join->kind == JoinKind::Inner) {
      add_implied(disjunction, node->inputs[1], analysis, predicates);
    }
  } else if (!columns.contains_all(read)) {
    if (const ExprPtr implied = implied_for(disjunction, columns)) {
      append(predicates, simplify_predicates({implied}));
    }
  }
}

// The columns of a sub-plan that are equal in every row, and the restrictions on them.
class EqualColumns {
 public:
  void note_restrictions(const ExprList& predicates) {
    for (const ExprPtr& predicate : predicates) {
      if (is_restriction(predicate)) {
        ColumnRef column;
        for_each_column(predicate, [&](ColumnRef read) { column = read; });
        group_of(column)->restrictions.push_back(predicate);
      }
    }
  }

  void absorb(EqualColumns other) {
    if (other.groups_.size() > groups_.size()) {
      std::swap(groups_, other.groups_);
    }
    groups_.merge(other.groups_);
  }

  // Restricts all that equals `to` as `from` is, and appends the predicates that do so.
  void transfer(ColumnRef from, ColumnRef to, ExprList& predicates) {
    const ExprList restrictions = group_of(from)->restrictions;
    if (restrictions.empty()) {
      return;
    }
    Group& target = *group_of(to);
    const ExprPtr column = make_column(to);
    ExprSet known;
    for (const ExprPtr& restriction : target.restrictions) {
      known.insert(restriction_on(column, restriction));
    }
    for (const ExprPtr& restriction : restrictions) {
      if (const ExprPtr wanted = restriction_on(column, restriction); known.insert(wanted).second) {
        target.restrictions.push_back(wanted);
        for (const ColumnRef member : target.members) {
          predicates.push_back(restriction_on(make_column(member), restriction));
        }
      }
    }
  }

  void equate(ColumnRef a, ColumnRef b, ExprList& predicates) {
    transfer(a, b, predicates);
    transfer(b, a, predicates);
    const std::shared_ptr<Group> kept = group_of(a);
    if (const std::shared_ptr<Group> merged = group_of(b); merged != kept) {
      for (const ColumnRef member : merged->members) {
        kept->members.push_back(member);
        groups_[member.id] = kept;
      }
    }
  }

  void keep_only(const ColumnSet& columns) {
    std::erase_if(groups_, [&](const auto& entry) {
      const auto& [id, group] = entry;
      return !columns.contains(id) &&
             std::erase_if(group->members, [&](ColumnRef one) { return one.id == id; }) > 0;
    });
  }

 private:
  struct Group {
    std::vector<ColumnRef> members;
    ExprList restrictions;  // Each is written for some column, and holds for all members.
  };

  const std::shared_ptr<Group>& group_of(ColumnRef column) {
    std::shared_ptr<Group>& group = groups_[column.id];
    return group ? group : group = std::make_shared<Group>(Group{.members = {column}});
  }

  std::unordered_map<ColumnId, std::shared_ptr<Group>> groups_;  // By member.
};

// Carries restrictions up the plan, and across the equalities of each join on the way.
class Transfer {
 public:
  explicit Transfer(PlanAnalysis& analysis) : analysis_(analysis) {}

  // Fills in `known` for the node's output.
  NodePtr visit(const NodePtr& original, EqualColumns& known) {
    NodePtr node = map_inputs(original, [&](const NodePtr& input) {
      EqualColumns of_input;
      NodePtr result = visit(input, of_input);
      known.absorb(std::move(of_input));
      return result;
    });
    if (as_join(node, JoinKind::Full)) {
      known = {};
    } else if (const auto* join = original->as<Join>()) {
      node = with_predicates(node, across(*original, *join, known));
      // What holds for the right input does not hold for padding.
      if (join->kind != JoinKind::Inner) {
        known.keep_only(analysis_.outputs(original->inputs[0]));
      }
    } else if (const ExprList* predicates = predicates_in(*node)) {
      known.note_restrictions(*predicates);
    } else {
      known.keep_only(analysis_.outputs(original));
    }
    return node;
  }

 private:
  ExprList across(const Node& node, const Join& join, EqualColumns& known) {
    ExprList predicates = join.predicates;
    for (const ExprPtr& predicate : join.predicates) {
      const auto equality = as_column_equality(predicate, analysis_.outputs(node.inputs[0]));
      if (equality && (join.kind == JoinKind::Inner || join.kind == JoinKind::Semi)) {
        known.equate(equality->inside, equality->other, predicates);
      } else if (equality) {
        known.transfer(equality->inside, equality->other, predicates);
      }
    }
    return predicates;
  }

  PlanAnalysis& analysis_;
};

}  // namespace

ExprPtr implied_for(const ExprPtr& predicate, const ColumnSet& columns) {
  if (predicate->kind != ExprKind::And && predicate->kind != ExprKind::Or) {
    return columns.contains_all(columns_of(predicate)) && !can_fail(predicate) ? predicate
                                                                               : nullptr;
  }
  ExprList terms;
  for (const ExprPtr& term : predicate->children) {
    if (ExprPtr implied = implied_for(term, columns)) {
      terms.push_back(std::move(implied));
    } else if (predicate->kind == ExprKind::Or) {
      return nullptr;
    }
  }
  if (terms.empty()) {
    return nullptr;
  }
  return predicate->kind == ExprKind::Or ? make_or(std::move(terms)) : make_and(std::move(terms));
}

bool is_restriction(const ExprPtr& predicate) {
  const ExprList& children = predicate->children;
  switch (predicate->kind) {
    case ExprKind::Compare:
      return predicate->comparison != Comparison::NotEqual && is_column(children[0]) &&
             is_constant(children[1]);
    case ExprKind::In:
      return is_column(children[0]);
    case ExprKind::And:
    case ExprKind::Or:
      return std::ranges::all_of(children, is_restriction) && columns_of(predicate).size() == 1;
    default:
      return false;
  }
}

ExprPtr restriction_on(const ExprPtr& column, const ExprPtr& restriction) {
  ExprList children = restriction->children;
  if (restriction->kind == ExprKind::Compare) {
    return make_compare(restriction->comparison, column, children[1]);
  }
  if (restriction->kind == ExprKind::In) {
    return make_in(column, {children.begin() + 1, children.end()});
  }
  for (ExprPtr& child : children) {
    child = restriction_on(column, child);
  }
  return restriction->kind == ExprKind::Or ? make_or(children) : make_and(children);
}

// (a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4) implies a.x IN (1, 3) and b.y IN (2, 4).
void split_disjunctions(Context& context) {
  rewrite_bottom_up(context.plan, [&](const NodePtr& node) {
    const ExprList* own = predicates_in(*node);
    if (own == nullptr || node->as<Scan>() || as_join(node, JoinKind::Full)) {
      return node;
    }
    const bool keeps_left_rows =
        node->as<Join>() && !as_join(node, JoinKind::Inner) && !as_join(node, JoinKind::Semi);
    ExprList predicates = *own;
    for (const ExprPtr& predicate : *own) {
      if (predicate->kind == ExprKind::Or) {
        for (size_t i = keeps_left_rows ? 1 : 0; i < node->inputs.size(); ++i) {
          add_implied(predicate, node->inputs[i], context.analysis, predicates);
        }
      }
    }
    return with_predicates(node, std::move(predicates));
  });
}

// a.x = b.y AND a.x < 5 implies b.y < 5.
void transfer_predicates(Context& context) {
  rewrite_roots(context.plan, [&](const NodePtr& root) {
    EqualColumns known;
    return Transfer(context.analysis).visit(root, known);
  });
}

}  // namespace crosswind::rewrite
