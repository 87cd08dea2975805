// Makes the nodes and columns of one logical plan, and refuses a plan that grows too large.
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "plan/plan.h"
#include "sql/bind/naming.h"

namespace crosswind::sql {

// A subquery in an expression, waiting to be joined to the rows that the expression is about.
struct Subquery {
  // Of a SELECT: the first of its operators that reads the subquery.
  enum class Stage : uint8_t { Having, Windows, SelectList };

  Join join;
  NodePtr node;
  Stage stage = Stage::SelectList;
};

class PlanBuilder {
 public:
  explicit PlanBuilder(std::string_view hints_setting = {}) : naming_(hints_setting) {}

  Naming& naming() { return naming_; }
  ColumnRef column(std::string_view name, Type type) {
    return plan_.names.add(std::string(name), type);
  }
  ColumnNames& names() { return plan_.names; }
  const std::string& name_of(ColumnId column) const { return plan_.names[column]; }
  // Keeps a name that is in no syntax tree or table alive for as long as the builder.
  std::string_view keep(std::string name) { return kept_.emplace_back(std::move(name)); }
  // Tells the expressions that the query spells out from the parts that binding adds, such as the
  // comparisons of a BETWEEN.
  const ExprPtr& note_written(const ExprPtr& expr);
  bool is_written(const ExprPtr& expr) const { return written_.contains(expr); }

  // Mutable, since a scan gains its columns as the query names them.
  std::shared_ptr<Node> node(Operator op, std::vector<NodePtr> inputs = {});
  NodePtr one_row();
  NodePtr filter(NodePtr input, const ExprPtr& condition);
  NodePtr map(NodePtr input, Map map);
  // Numbers the rows of each partition from 1, in a new column.
  std::pair<NodePtr, ExprPtr> numbered(NodePtr input, std::vector<ColumnRef> partition,
                                       std::vector<SortKey> order = {});
  NodePtr distinct(NodePtr input, const std::vector<ColumnRef>& columns);
  // Consumes the subqueries.
  NodePtr join_all(NodePtr input, std::vector<Subquery>& subqueries);
  // Gives its index in Plan::shared.
  size_t share(NodePtr node);

  Plan finish(NodePtr root, std::vector<ResultColumn> result);

 private:
  struct Size {
    size_t height = 0;
    size_t joined_tables = 1;
  };

  Size size_of(const Operator& op, const std::vector<NodePtr>& inputs);

  Plan plan_;
  Naming naming_;
  std::deque<std::string> kept_;
  std::unordered_map<const Node*, Size> sizes_;
  std::unordered_set<ExprPtr> written_;
  size_t nodes_ = 0;
};

// Gives expressions over one input a column each, in one Map. The input's own columns and repeated
// expressions need no new one.
class Projection {
 public:
  Projection(PlanBuilder& builder, NodePtr input)
      : builder_(builder), input_(std::move(input)), available_(output_columns(*input_)) {}

  ColumnRef add(const ExprPtr& expr, std::string_view name);
  NodePtr finish();

 private:
  PlanBuilder& builder_;
  NodePtr input_;
  std::vector<ColumnRef> available_;
  Map map_;
};

bool contains(const std::vector<ColumnRef>& columns, ColumnId id);

}  // namespace crosswind::sql
