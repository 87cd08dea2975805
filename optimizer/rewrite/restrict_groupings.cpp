// Rewrites that keep a grouping from computing groups which a join above it will drop.
//
//   part[brand = 'x'] join lineitem join (select partkey, avg(quantity) from lineitem group by 1)
//
// needs the average of only a few parts, so a second scan of them restricts the grouping's input
// by a semi join. For an unnested subquery this is the domain, or a cheap superset of it; deciding
// it here lets derived tables that were never correlated gain too.
#include <algorithm>

#include "optimizer/rewrite/expressions.h"
#include "optimizer/rewrite/renaming.h"
#include "optimizer/rewrite/rewrites.h"

namespace crosswind::rewrite {
namespace {

// The share of a grouping's input that a restriction may keep, and still pay for itself.
constexpr double kMaxKeptShare = 0.25;
// How large a table may be scanned again, next to the one that it restricts.
constexpr double kMaxTableRatio = 0.5;

// The grouping whose groups may be dropped by the values of these keys, if the sub-plan's rows may.
NodePtr find_grouping(const NodePtr& node, const ColumnSet& keys, PlanAnalysis& analysis) {
  if (const auto* aggregate = node->as<Aggregate>()) {
    return ColumnSet(aggregate->keys).contains_all(keys) ? node : nullptr;
  }
  if (!node->as<Filter>() && !node->as<Map>() &&
      (!node->as<Join>() || as_join(node, JoinKind::Full))) {
    return nullptr;
  }
  for (size_t i = 0; i < (as_join(node, JoinKind::Inner) ? 2 : 1); ++i) {
    if (analysis.outputs(node->inputs[i]).contains_all(keys)) {
      return find_grouping(node->inputs[i], keys, analysis);
    }
  }
  return nullptr;
}

// The sub-plan with a semi join below one of its groupings.
NodePtr with_semi_join(const NodePtr& node, const NodePtr& grouping, const NodePtr& right,
                       const ExprList& predicates) {
  if (node == grouping) {
    return with_inputs(node, {make_join(JoinKind::Semi, node->inputs[0], right, predicates)});
  }
  return map_inputs(node, [&](const NodePtr& input) {
    return with_semi_join(input, grouping, right, predicates);
  });
}

// A filtered scan, and its column that has every value that some other column can have.
struct Source {
  NodePtr scan;
  ColumnRef column;
  double values = 0;
};

class Restriction {
 public:
  explicit Restriction(Context& context) : context_(context), analysis_(context.analysis) {}

  NodePtr restrict_inputs(const NodePtr& node, const Join& join) {
    std::vector<NodePtr> inputs = node->inputs;
    for (const ExprPtr& predicate : join.predicates) {
      if (const auto equality = as_column_equality(predicate, analysis_.outputs(node->inputs[0]))) {
        inputs[1] = restricted(inputs[1], equality->other, inputs[0], equality->inside);
        if (join.kind == JoinKind::Inner || join.kind == JoinKind::Semi) {
          inputs[0] = restricted(inputs[0], equality->inside, inputs[1], equality->other);
        }
      }
    }
    return with_inputs(node, std::move(inputs));
  }

 private:
  // Only those rows of `node` matter whose key equals the column of a row of `other`.
  NodePtr restricted(const NodePtr& node, ColumnRef key, const NodePtr& other, ColumnRef column) {
    const NodePtr grouping = find_grouping(node, {key.id}, analysis_);
    if (!grouping || restricted_keys_.contains(key.id)) {
      return node;
    }
    Source best;
    find_source(other, {column.id}, kMaxTableRatio * rows_read(key, grouping), best);
    if (!best.scan || best.values > kMaxKeptShare * values_of(grouping->inputs[0], key.id)) {
      return node;
    }
    restricted_keys_.insert(key.id);
    const Renamed copy = duplicate(best.scan, context_.plan.names);
    return with_semi_join(node, grouping, copy.node,
                          {make_compare(Comparison::Equal, make_column(key),
                                        make_column(copy.columns(best.column)))});
  }

  // Looks for the scan with the fewest values, following the equalities of the joins on the way.
  void find_source(const NodePtr& node, ColumnSet columns, double max_table_rows, Source& best) {
    columns &= analysis_.outputs(node);
    if (columns.empty()) {
      return;
    }
    if (const auto* scan = node->as<Scan>();
        scan != nullptr && !scan->predicates.empty() && table_rows(*scan) <= max_table_rows) {
      for (const ColumnRef column : outputs_among(node, columns)) {
        if (const double values = values_of(node, column.id); !best.scan || values < best.values) {
          best = {node, column, values};
        }
      }
    }
    if (as_join(node, JoinKind::Inner) || as_join(node, JoinKind::Semi)) {
      for (const ExprPtr& predicate : *predicates_in(*node)) {
        if (const auto equality = as_column_equality(predicate, columns)) {
          columns.insert(equality->other.id);
        }
      }
    }
    for (const NodePtr& input : node->inputs) {
      find_source(input, columns, max_table_rows, best);
    }
  }

  static double table_rows(const Scan& scan) {
    return static_cast<double>(scan.table->version->rows());
  }

  double rows_read(ColumnRef key, const NodePtr& grouping) {
    const NodePtr& origin = origin_of(key.id, grouping, analysis_);
    return origin->as<Scan>() ? table_rows(*origin->as<Scan>()) : context_.estimator.rows(origin);
  }

  double values_of(const NodePtr& node, ColumnId column) {
    return context_.estimator.distinct(node, {&column, 1});
  }

  Context& context_;
  PlanAnalysis& analysis_;
  ColumnSet restricted_keys_;
};

}  // namespace

void restrict_groupings(Context& context) {
  Restriction restriction(context);
  rewrite_bottom_up(context.plan, [&](const NodePtr& node) {
    const auto* join = node->as<Join>();
    return join != nullptr && join->kind != JoinKind::Full
               ? restriction.restrict_inputs(node, *join)
               : node;
  });
}

// Among joins the planner places a semi join. Only here can it get below a grouping.
void push_down_semi_joins(Context& context) {
  rewrite_bottom_up(context.plan, [&](const NodePtr& node) {
    const Join* join = as_join(node, JoinKind::Semi);
    if (join == nullptr) {
      return node;
    }
    const NodePtr& left = node->inputs[0];
    const ColumnSet keys = columns_of(join->predicates) & context.analysis.outputs(left);
    const NodePtr grouping = keys.empty() ? nullptr : find_grouping(left, keys, context.analysis);
    if (!grouping || context.estimator.rows(node) > kMaxKeptShare * context.estimator.rows(left)) {
      return node;
    }
    return with_semi_join(left, grouping, node->inputs[1], join->predicates);
  });
}

}  // namespace crosswind::rewrite
