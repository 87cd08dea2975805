#include "plan/properties.h"

#include <algorithm>

namespace crosswind {
namespace {

void append(std::vector<Dependency>& to, const std::vector<Dependency>& from) {
  to.insert(to.end(), from.begin(), from.end());
}

// Equal doubles can be told apart, as 0.0 and -0.0, so they determine only themselves.
bool determined_by_its_columns(const ExprPtr& expr) {
  return expr->kind == ExprKind::Column
             ? !expr->type.is_float()
             : std::ranges::all_of(expr->children, determined_by_its_columns);
}

// One visitor call gives the properties of one node from those of its inputs.
class Derivation {
 public:
  Derivation(PlanAnalysis& analysis, const Plan& plan, const NodePtr& node)
      : analysis_(analysis), plan_(plan), node_(node), outputs_(analysis.outputs(node)) {}

  Properties operator()(const Scan& scan) const {
    const TableDefinition& table = scan.table->definition;
    Properties result{.not_null = declared_not_null(scan)};
    ColumnSet primary_key;
    for (const auto& [column, index] : scan.columns) {
      if (index == TableColumn::kRowId) {
        set_key(result, {column.id});
      } else if (std::ranges::count(table.primary_key, index) > 0) {
        primary_key.insert(column.id);
      }
    }
    const auto is_read = [&](size_t index) {
      return std::ranges::count(scan.columns, index, &TableColumn::index) > 0;
    };
    if (!table.primary_key.empty() && std::ranges::all_of(table.primary_key, is_read)) {
      set_key(result, primary_key);
    }
    return filtered(std::move(result), scan.predicates);
  }

  Properties operator()(const Values& values) const {
    Properties result;
    for (size_t i = 0; i < values.columns.size(); ++i) {
      if (std::ranges::none_of(values.rows, [&](const auto& row) { return row[i].is_null(); })) {
        result.not_null.insert(values.columns[i].id);
      }
    }
    if (values.rows.size() <= 1) {
      set_key(result, {});
    }
    return result;
  }

  // The source's own ids must not leak, since two scans of it do not agree on them.
  Properties operator()(const SharedScan& scan) const {
    const Properties& source = analysis_.properties(plan_.shared[scan.index]);
    const auto renamed = [&](const ColumnSet& columns) {
      ColumnSet result;
      for (const auto& output : scan.columns) {
        if (columns.contains(output.source)) {
          result.insert(output.column.id);
        }
      }
      return result;
    };
    Properties result{.not_null = renamed(source.not_null)};
    ColumnSet key;
    for (const auto& output : scan.columns) {
      key.insert(output.source);
      const ColumnSet determined = renamed(source.closure({output.source}));
      if (determined.size() > 1) {
        result.dependencies.push_back({{output.column.id}, determined});
      }
    }
    if (source.unique_on(key)) {
      for (const ColumnId id : key.ids()) {
        if (source.unique_on(key - ColumnSet{id})) {
          key.erase(id);
        }
      }
      set_key(result, renamed(key));
    }
    return result;
  }

  Properties operator()(const Filter& filter) const {
    return filtered(input(0), filter.predicates);
  }

  Properties operator()(const Map& map) const {
    Properties result = input(0);
    for (const auto& [column, expression] : map.columns) {
      if (never_null(expression, result.not_null)) {
        result.not_null.insert(column.id);
      }
      if (determined_by_its_columns(expression)) {
        result.dependencies.push_back({columns_of(expression) & outputs_, {column.id}});
      }
      if (expression->kind == ExprKind::Column && outputs_.contains(expression->column)) {
        result.dependencies.push_back({{column.id}, {expression->column}});
      }
    }
    return result;
  }

  Properties operator()(const Join& join) const {
    return joined(join.kind, join.predicates, join.mark);
  }

  Properties operator()(const PhysicalJoin& join) const {
    return joined(join.kind, predicates_of(join), join.mark);
  }

  Properties operator()(const Aggregate& aggregate) const {
    Properties result = aggregate.keys.empty() ? Properties{} : input(0);
    for (const auto& output : aggregate.outputs) {
      if (output.accumulator == Accumulator::Count ||
          (!aggregate.keys.empty() && never_null(output.argument, result.not_null))) {
        result.not_null.insert(output.column.id);
      }
    }
    if (aggregate.partial) {
      result.key.reset();
    } else {
      set_key(result, ColumnSet(aggregate.keys));
    }
    return result;
  }

  Properties operator()(const Sort& sort) const { return limited(sort.limit); }
  Properties operator()(const Limit& limit) const { return limited(limit.count); }

  Properties operator()(const Window& window) const {
    Properties result = input(0);
    if (result.key) {
      set_key(result, *result.key);
    }
    for (const Window::Output& output : window.outputs) {
      const bool counts =
          output.function == WindowFunction::Accumulate && output.accumulator == Accumulator::Count;
      if (counts || output.arguments.empty()) {
        result.not_null.insert(output.column.id);
      }
      if (output.function == WindowFunction::RowNumber) {
        const ColumnSet place = ColumnSet(window.partition) | ColumnSet{output.column.id};
        result.key = result.key.value_or(place);
        result.dependencies.push_back({place, outputs_ | *result.key});
      }
    }
    return result;
  }

  Properties operator()(const UnionAll& all) const {
    Properties result{.not_null = outputs_};
    for (size_t i = 0; i < all.sources.size(); ++i) {
      for (size_t c = 0; c < all.columns.size(); ++c) {
        if (!input(i).not_null.contains(all.sources[i][c])) {
          result.not_null.erase(all.columns[c].id);
        }
      }
    }
    return result;
  }

  Properties operator()(const RecursiveUnion& recursion) const {
    Properties result = (*this)(UnionAll{recursion.columns, recursion.sources});
    if (recursion.distinct) {
      set_key(result, outputs_);
    }
    return result;
  }

  Properties operator()(const LastRound& /*round*/) const { return {}; }

  Properties operator()(const Exchange& /*exchange*/) const { return input(0); }

  Properties operator()(const Repeat& repeat) const {
    Properties result = input(0);
    result.not_null.insert(repeat.number.id);
    if (result.key) {
      result.key->insert(repeat.number.id);
    }
    return result;
  }

  Properties operator()(const Fetch& fetch) const {
    Properties result = input(0);
    result.dependencies.push_back({{fetch.row_id.id}, outputs_ - input_columns(0)});
    return result;
  }

 private:
  const Properties& input(size_t i) const { return analysis_.properties(node_->inputs[i]); }
  const ColumnSet& input_columns(size_t i) const { return analysis_.outputs(node_->inputs[i]); }

  void set_key(Properties& properties, const ColumnSet& key) const {
    properties.key = key;
    properties.dependencies.push_back({key, outputs_});
  }

  Properties limited(std::optional<uint64_t> rows) const {
    Properties result = input(0);
    if (rows && *rows <= 1) {
      set_key(result, {});
    }
    return result;
  }

  void add_not_null(Properties& properties, const ExprList& predicates) const {
    for (const ExprPtr& predicate : predicates) {
      for (const ColumnId id : ((columns_of(predicate) & outputs_) - properties.not_null).ids()) {
        if (rejects_nulls(predicate, {id})) {
          properties.not_null.insert(id);
        }
      }
    }
  }

  Properties filtered(Properties properties, const ExprList& predicates) const {
    add_not_null(properties, predicates);
    for (const ExprPtr& predicate : predicates) {
      for (size_t side = 0; side < 2 && is_equality(predicate); ++side) {
        const ExprPtr& column = predicate->children[side];
        const ExprPtr& other = predicate->children[1 - side];
        if (column->kind == ExprKind::Column && outputs_.contains(column->column) &&
            determined_by_its_columns(other)) {
          properties.dependencies.push_back({columns_of(other) & outputs_, {column->column}});
        }
      }
    }
    return properties;
  }

  // Those that survive rows of all NULLs being added.
  static void append_padded(std::vector<Dependency>& to, const Properties& input) {
    for (const Dependency& dependency : input.dependencies) {
      if (dependency.from.intersects(input.not_null)) {
        to.push_back(dependency);
      }
    }
  }

  Properties joined(JoinKind kind, const ExprList& predicates,
                    const std::optional<Mark>& mark) const {
    if (kind == JoinKind::Full) {
      Properties result;
      append_padded(result.dependencies, input(0));
      append_padded(result.dependencies, input(1));
      return result;
    }
    Properties result = input(0);
    if (kind == JoinKind::Semi) {
      add_not_null(result, predicates);
    } else if (kind == JoinKind::Mark) {
      if (!mark->test || never_null(mark->test, result.not_null | input(1).not_null)) {
        result.not_null.insert(mark->column.id);
      }
    } else if (kind != JoinKind::Anti) {
      add_right_input(result, kind, predicates);
    }
    if (kind == JoinKind::Inner) {
      return filtered(std::move(result), predicates);
    }
    if (result.key) {
      result.dependencies.push_back({*result.key, outputs_});
    }
    return result;
  }

  void add_right_input(Properties& result, JoinKind kind, const ExprList& predicates) const {
    const Properties& right = input(1);
    if (kind == JoinKind::Inner) {
      result.not_null |= right.not_null;
    }
    if (!analysis_.free_columns(node_->inputs[1]).intersects(input_columns(0))) {
      if (kind == JoinKind::Inner) {
        append(result.dependencies, right.dependencies);
      } else {
        append_padded(result.dependencies, right);
      }
    }
    if (!result.key) {
      return;
    }
    if (kind == JoinKind::Single || analysis_.matches_at_most_one(node_->inputs[1], predicates)) {
      result.dependencies.push_back({*result.key, outputs_});
    } else if (right.key) {
      *result.key |= *right.key;
    } else {
      result.key.reset();
    }
  }

  PlanAnalysis& analysis_;
  const Plan& plan_;
  const NodePtr& node_;
  const ColumnSet& outputs_;
};

}  // namespace

ColumnSet Properties::closure(ColumnSet columns) const {
  const auto grow = [&](auto first, auto last) {
    bool grew = false;
    for (; first != last; ++first) {
      if (columns.contains_all(first->from) && !columns.contains_all(first->to)) {
        columns |= first->to;
        grew = true;
      }
    }
    return grew;
  };
  // Sweeping both ways follows a chain in either direction in one round.
  while (grow(dependencies.begin(), dependencies.end()) &&
         grow(dependencies.rbegin(), dependencies.rend())) {
  }
  return columns;
}

PlanAnalysis::Entry& PlanAnalysis::entry(const NodePtr& node) {
  if (const auto found = entries_.find(node.get()); found != entries_.end()) {
    return found->second;
  }
  Entry result{.node = node, .free = columns_read(node->op)};
  for_each_column_made(node->op, [&](ColumnRef column) { result.outputs.insert(column.id); });
  ColumnSet available = node->inputs.empty() ? result.outputs : ColumnSet{};
  for (size_t i = 0; i < node->inputs.size(); ++i) {
    const Entry& input = entry(node->inputs[i]);
    result.free |= input.free;
    available |= input.outputs;
    if (passes_on(node->op, i)) {
      result.outputs |= input.outputs;
    }
  }
  if (const auto* aggregate = node->as<Aggregate>()) {
    result.outputs |= ColumnSet(aggregate->keys);
  }
  result.free -= available;
  return entries_.emplace(node.get(), std::move(result)).first->second;
}

const Properties& PlanAnalysis::properties(const NodePtr& node) {
  Entry& known = entry(node);
  if (!known.properties) {
    known.properties = std::visit(Derivation(*this, plan_, node), node->op);
    // Each node copies those of its inputs, which in a very tall plan would take gigabytes. To
    // forget some is safe, and the oldest lie furthest below.
    constexpr ptrdiff_t kMostDependencies = 256;
    if (auto& all = known.properties->dependencies; std::ssize(all) > kMostDependencies) {
      all = std::vector(all.end() - kMostDependencies, all.end());
    }
  }
  return *known.properties;
}

bool PlanAnalysis::matches_at_most_one(const NodePtr& input, const ExprList& predicates) {
  return properties(input).unique_on(equated_columns(predicates, outputs(input)));
}

ColumnSet columns_read(const Operator& op) {
  ColumnSet columns;
  for_each_column_read(op, [&](ColumnId id) { columns.insert(id); });
  return columns;
}

ColumnSet declared_not_null(const Scan& scan) {
  ColumnSet columns;
  for (const auto& [column, index] : scan.columns) {
    if (index == TableColumn::kRowId || scan.table->definition.columns[index].not_null) {
      columns.insert(column.id);
    }
  }
  return columns;
}

ColumnSet equated_columns(const ExprList& predicates, const ColumnSet& own) {
  ColumnSet equated;
  for (const ExprPtr& predicate : predicates) {
    for (size_t side = 0; side < 2 && is_equality(predicate); ++side) {
      const ExprPtr& column = predicate->children[side];
      if (column->kind == ExprKind::Column && own.contains(column->column) &&
          !columns_of(predicate->children[1 - side]).intersects(own)) {
        equated.insert(column->column);
      }
    }
  }
  return equated;
}

}  // namespace crosswind
