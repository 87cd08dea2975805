// Rewrites that keep a grouping from computing groups which a join above it will drop.
//
//   part[brand = 'x'] join lineitem left join (select partkey, avg(quantity) ... group by partkey)
//
// needs the average of only a few parts. On a join's probe side, a join filter tells the grouping
// which. On the build side it runs too early for that, so a second scan of those parts restricts
// its input by a semi join. For an unnested subquery this is a cheap superset of the domain.
#include "optimizer/rewrite/expressions.h"
#include "optimizer/rewrite/renaming.h"
#include "optimizer/rewrite/rewrites.h"

namespace crosswind::rewrite {
namespace {

// The share of a grouping's input that a restriction may keep, and still pay for itself.
constexpr double kMaxKeptShare = 0.25;
// How large a table may be scanned again, next to the one that it restricts.
constexpr double kMaxTableRatio = 0.5;

// Of a logical or a physical join.
std::optional<JoinKind> join_kind(const Node& node) {
  if (const auto* join = node.as<PhysicalJoin>()) {
    return join->kind;
  }
  return node.as<Join>() ? std::optional(node.as<Join>()->kind) : std::nullopt;
}

bool has_grouping(const NodePtr& node) {
  return node->as<Aggregate>() != nullptr || std::ranges::any_of(node->inputs, has_grouping);
}

// The grouping whose groups may be dropped by the values of these keys, if the sub-plan's rows may.
NodePtr find_grouping(const NodePtr& node, const ColumnSet& keys, PlanAnalysis& analysis) {
  if (const auto* aggregate = node->as<Aggregate>()) {
    return ColumnSet(aggregate->keys).contains_all(keys) ? node : nullptr;
  }
  const std::optional<JoinKind> kind = join_kind(*node);
  if (!node->as<Filter>() && !node->as<Map>() && (!kind || kind == JoinKind::Full)) {
    return nullptr;
  }
  for (size_t i = 0; i < (kind == JoinKind::Inner ? 2 : 1); ++i) {
    if (analysis.outputs(node->inputs[i]).contains_all(keys)) {
      return find_grouping(node->inputs[i], keys, analysis);
    }
  }
  return nullptr;
}

// The sub-plan with a new input for one of its groupings.
NodePtr with_grouped_input(const NodePtr& node, const NodePtr& grouping, const NodePtr& input) {
  if (node == grouping) {
    return with_inputs(node, {input});
  }
  return map_inputs(
      node, [&](const NodePtr& below) { return with_grouped_input(below, grouping, input); });
}

bool drops_unmatched_rows_of_both(JoinKind kind) {
  return kind == JoinKind::Inner || kind == JoinKind::Semi;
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

  NodePtr restrict_build(const NodePtr& node, const PhysicalJoin& join) {
    const size_t build = join.build == Side::Left ? 0 : 1;
    if (join.kind == JoinKind::Full || (build == 0 && !drops_unmatched_rows_of_both(join.kind))) {
      return node;
    }
    std::vector<NodePtr> inputs = node->inputs;
    if (!has_grouping(inputs[build])) {
      return node;
    }
    for (const JoinKey& key : join.keys) {
      const ExprPtr sides[] = {key.left, key.right};
      if (key.nulls == NullMatch::Never && is_column(key.left) && is_column(key.right)) {
        inputs[build] = restricted(inputs[build], as_column(sides[build]), inputs[1 - build],
                                   as_column(sides[1 - build]));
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
    const NodePtr& input = grouping->inputs[0];
    const double kept_share = best.values / values_of(input, key.id);
    if (!best.scan || kept_share > kMaxKeptShare) {
      return node;
    }
    restricted_keys_.insert(key.id);
    const Renamed copy = duplicate(best.scan, context_.plan.names);
    Scan scan = *copy.node->as<Scan>();
    scan.label = nullptr;  // No hint is about this one.
    PhysicalJoin semi{.kind = JoinKind::Semi,
                      .keys = {{make_column(key), make_column(copy.columns(best.column))}}};
    return with_grouped_input(
        node, grouping,
        make_node(std::move(semi), {input, with_operator(copy.node, std::move(scan))},
                  {kept_share * input->estimate.rows}));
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
    if (const auto* join = node->as<PhysicalJoin>();
        join && drops_unmatched_rows_of_both(join->kind)) {
      for (const ExprPtr& predicate : predicates_of(*join)) {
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
    const auto* join = node->as<PhysicalJoin>();
    return join != nullptr ? restriction.restrict_build(node, *join) : node;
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
    return with_grouped_input(left, grouping,
                              with_inputs(node, {grouping->inputs[0], node->inputs[1]}));
  });
}

}  // namespace crosswind::rewrite
