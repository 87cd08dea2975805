// A Map between two joins would split them into two searches, so it moves above both.
#include "optimizer/rewrite/editing.h"
#include "optimizer/rewrite/expressions.h"
#include "optimizer/rewrite/rewrites.h"

namespace crosswind::rewrite {
namespace {

// The join as it reads below the Map, if it can.
std::optional<Operator> below(const Map& map, const Operator& join) {
  bool movable = true;
  Operator inlined = with_expressions(join, [&](const ExprPtr& expr) {
    ExprPtr result = inline_map(expr, map);
    movable = movable && result;
    return result;
  });
  return movable ? std::optional(std::move(inlined)) : std::nullopt;
}

NodePtr pull_up(const NodePtr& node) {
  const auto* join = node->as<Join>();
  if (join == nullptr || join->kind == JoinKind::Full) {
    return node;
  }
  // Above an outer join, a Map of its padded side would see the padding.
  for (size_t i = 0; i < (join->kind == JoinKind::Inner ? 2 : 1); ++i) {
    const NodePtr& input = node->inputs[i];
    if (!input->as<Map>() || !below_maps(input)->as<Join>()) {
      continue;
    }
    if (std::optional<Operator> op = below(*input->as<Map>(), node->op)) {
      std::vector<NodePtr> inputs = node->inputs;
      inputs[i] = input->inputs[0];
      return with_inputs(input, {pull_up(make_node(std::move(*op), std::move(inputs)))});
    }
  }
  return node;
}

}  // namespace

void pull_up_maps(Context& context) { rewrite_bottom_up(context.plan, pull_up); }

}  // namespace crosswind::rewrite
