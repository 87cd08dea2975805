#include "python/plugin_views.h"

#include <fmt/core.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <iomanip>
#include <map>
#include <sstream>

#include "catalog/names.h"
#include "functions/scalar_function.h"
#include "optimizer/sideways/legality.h"

namespace crosswind {
namespace {

nb::object view_class(const char* name) {
  return nb::module_::import_("crosswind.plugins.views").attr(name);
}

nb::tuple tuple_of(const auto& items, const auto& make) {
  nb::list list;
  for (const auto& item : items) {
    list.append(make(item));
  }
  return nb::tuple(list);
}

// Python has no date past the year 9999, nor the time 24:00.
nb::object object_or_text(const Value& value) {
  try {
    return object_of(value);
  } catch (const std::exception&) {
    return nb::cast(value.to_string());
  }
}

bool is_column(const ExprPtr& expr) { return expr->kind == ExprKind::Column; }
bool is_constant(const ExprPtr& expr) { return expr->kind == ExprKind::Constant; }

bool is_call_of(const Expr& expr, std::string_view function) {
  return expr.kind == ExprKind::Call && expr.function->name == function;
}

std::string in_quotes(const std::string& name) {
  return (std::ostringstream() << std::quoted(name, '"', '"')).str();
}

std::string identifier(const std::string& name) {
  const bool is_plain =
      !name.empty() && name[0] > '9' &&
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789") == name.npos;
  return is_plain ? name : in_quotes(name);
}

// SQL that a plug-in can run. A plan's text has like(a, b), which is no SQL, so each such call is
// first replaced by a column whose name is the call in SQL.
class SqlText {
 public:
  void name(ColumnId column, std::string text) { names_[column] = std::move(text); }

  std::string of(const ExprPtr& expr) {
    return to_string(without_likes(expr), [&](ColumnId column) { return names_.at(column); });
  }

 private:
  ExprPtr without_likes(const ExprPtr& expr) {
    ExprList children;
    for (const ExprPtr& child : expr->children) {
      children.push_back(without_likes(child));
    }
    if (!is_call_of(*expr, "like") && !is_call_of(*expr, "ilike")) {
      return children == expr->children ? expr : with_children(expr, std::move(children));
    }
    const ColumnId stand_in = next_stand_in_--;
    name(stand_in,
         fmt::format("({} {} {})", of(children[0]), expr->function->name, of(children[1])));
    return make_column({stand_in, expr->type});
  }

  std::map<ColumnId, std::string> names_;
  ColumnId next_stand_in_ = UINT32_MAX;
};

// Null unless the predicate is as simple as views.py says.
const char* operator_of(const Expr& predicate) {
  constexpr const char* kComparisons[] = {"=", "<>", "<", "<=", ">", ">=", nullptr};
  const ExprList& operands = predicate.children;
  if (predicate.kind == ExprKind::In) {
    return is_column(operands[0]) ? "in" : nullptr;
  }
  if (is_call_of(predicate, "like")) {
    return is_column(operands[0]) && is_constant(operands[1]) ? "like" : nullptr;
  }
  if (predicate.kind != ExprKind::Compare) {
    return nullptr;
  }
  if (is_column(operands[0]) && (is_column(operands[1]) || is_constant(operands[1]))) {
    return kComparisons[static_cast<size_t>(predicate.comparison)];
  }
  return is_constant(operands[0]) && is_column(operands[1])
             ? kComparisons[static_cast<size_t>(mirrored(predicate.comparison))]
             : nullptr;
}

class SubJoinView {
 public:
  explicit SubJoinView(const SetQuestion& question)
      : question_(question), members_(question.relations()) {}

  nb::object make() const {
    nb::list kinds;
    for (const NonInnerJoin& join : question_.graph.non_inner_joins) {
      if (question_.set.contains_all(join.needs())) {
        kinds.append(to_string(join.join.kind));
      }
    }
    return view_class("SubJoin")(
        tuple_of(members_, [&](const SetQuestion::Member& member) { return relation(member); }),
        predicates(question_.predicates()), nb::tuple(kinds), question_.guess);
  }

 private:
  nb::object relation(const SetQuestion::Member& member) const {
    const nb::tuple filters = predicates(member.filters);
    if (!member.table) {
      return view_class("Relation")(member.name, member.rows, filters);
    }
    const std::string& table = member.table->definition.name;
    const auto [database, schema, name] = QualifiedName::of(table);
    const std::string from_item =
        fmt::format("{}.{}.{} as {}", in_quotes(database), in_quotes(schema), in_quotes(name),
                    in_quotes(member.name));
    return view_class("Relation")(member.name, member.rows, filters, table,
                                  member.table->live_rows(), from_item);
  }

  nb::tuple predicates(const ExprList& list) const {
    return tuple_of(list, [&](const ExprPtr& expr) {
      nb::list columns;
      SqlText text;
      for_each_column(expr, [&](ColumnRef read) { add_column(read, columns, text); });
      const char* symbol = operator_of(*expr);
      ExprList constants = symbol != nullptr ? expr->children : ExprList();
      std::erase_if(constants, is_column);
      return view_class("Predicate")(
          text.of(expr), nb::tuple(columns),
          symbol != nullptr ? std::optional<std::string>(symbol) : std::nullopt,
          tuple_of(constants, [](const ExprPtr& one) { return object_or_text(one->constant); }));
    });
  }

  // A column that a join makes, or that an outer query gives, belongs to no relation.
  void add_column(ColumnRef column, nb::list& columns, SqlText& text) const {
    const std::string& own_name = question_.plan.names[column.id];
    text.name(column.id, identifier(own_name));
    auto member = members_.begin();
    for (const size_t relation : question_.set) {
      if (const ColumnEstimate* found = question_.estimates[relation].find(column.id)) {
        const nb::object view =
            member->table && found->source
                ? stored_column(*member, column.type, found->index)
                : view_class("Column")(member->name, own_name, column.type.to_string());
        const auto name = nb::cast<std::string>(view.attr("name"));
        text.name(column.id, identifier(member->name) + '.' + identifier(name));
        columns.append(view);
        return;
      }
      ++member;
    }
  }

  static nb::object stored_column(const SetQuestion::Member& member, Type type, size_t index) {
    const Table& table = *member.table;
    const ColumnStatistics& statistics = table.version->statistics(index);
    const auto bound = [&](Int128 stored) {
      const bool is_known = type.stored_as_integer() && !statistics.range.empty();
      return is_known ? object_or_text(Value::of(type, stored)) : nb::none();
    };
    const double rows = std::max(static_cast<double>(table.version->rows()), 1.0);
    return view_class("Column")(member.name, table.definition.columns[index].name, type.to_string(),
                                std::clamp(statistics.distinct_estimate, 1.0, rows),
                                static_cast<double>(statistics.nulls) / rows,
                                bound(statistics.range.min), bound(statistics.range.max));
  }

  const SetQuestion& question_;
  std::vector<SetQuestion::Member> members_;
};

}  // namespace

nb::object view_of(const SetQuestion& question) { return SubJoinView(question).make(); }

nb::object view_of(const SizedJoin& join, Technique technique,
                   const std::vector<std::string>& names) {
  const auto input = [&](Side side) {
    return view_class("Input")(
        tuple_of(join.step.input(side), [&](size_t relation) { return names[relation]; }),
        join.input(side).rows, join.input(side).width);
  };
  return view_class("Join")(to_string(join.step.kind()), to_string(technique.algorithm),
                            input(technique.build), input(other(technique.build)),
                            join.output.rows);
}

}  // namespace crosswind
