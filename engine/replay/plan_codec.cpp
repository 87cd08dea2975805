#include "engine/replay/plan_codec.h"

#include <boost/pfr/core.hpp>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "core/wire.h"
#include "engine/replay/format_names.h"
#include "expression/call.h"
#include "functions/plugin_function.h"

namespace crosswind::replay {
namespace {

using wire::kIs;

static_assert(kNames<Operator>.size() == std::variant_size_v<Operator>);

// Calls `visit(name, field, may_be_left_out)` for each field that is saved.
template <class Struct, class Visit>
void for_each_field(Struct& value, Visit visit) {
  using Plain = std::remove_const_t<Struct>;
  static_assert(kNames<Plain>.size() == boost::pfr::tuple_size_v<Plain>,
                "each field needs a name in engine/replay/format_names.h");
  boost::pfr::for_each_field(value, [&](auto& field, auto index) {
    if constexpr (constexpr const char* kName = kNames<Plain>[index]; *kName != '\0') {
      visit(kName + (*kName == '?' ? 1 : 0), field, *kName == '?');
    }
  });
}

// The same for the fields that an expression of its kind has, beside its children.
void for_each_detail(auto& expr, auto visit) {
  visit("kind", expr.kind);
  visit("type", expr.type);
  switch (expr.kind) {
    case ExprKind::Column:
      return visit("column", expr.column);
    case ExprKind::Constant:
      return visit("value", expr.constant);
    case ExprKind::Compare:
      return visit("comparison", expr.comparison);
    case ExprKind::Arithmetic:
      return visit("arithmetic", expr.arithmetic);
    case ExprKind::Call:
      return visit("function", expr.function);
    default:
      return;
  }
}

// As in "round(DOUBLE, INTEGER) -> DOUBLE".
std::string signature_of(const ScalarFunction& function) {
  return signature(function.name, function.parameters) + " -> " + function.result.to_string();
}

class Encoder {
 public:
  explicit Encoder(const Footing& footing) : footing_(footing) {}

  Json whole(const Plan& plan, const std::vector<NodePtr>& answered) && {
    Json json = encode(plan);
    set(json, "answered_from_metadata", encode(answered));
    json["operators"] = std::move(operators_);
    json["expressions"] = std::move(expressions_);
    return json;
  }

 private:
  // What is false, empty or absent is left out.
  static void set(Json& object, const char* name, Json value) {
    if (!value.empty() && value != false) {
      object[name] = std::move(value);
    }
  }

  template <class T>
  Json encode(const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      return value;
    } else if constexpr (std::is_enum_v<T>) {
      return kNames<T>.at(static_cast<size_t>(value));
    } else if constexpr (kIs<T, std::optional>) {
      return value ? encode(*value) : Json();
    } else if constexpr (kIs<T, std::vector>) {
      Json items = Json::array();
      for (const auto& item : value) {
        items.push_back(encode(item));
      }
      return items;
    } else {
      Json object = Json::object();
      for_each_field(value, [&](const char* name, const auto& field, bool /*may_be_left_out*/) {
        set(object, name, encode(field));
      });
      return object;
    }
  }

  static Json encode(const std::string& text) { return encode_text(text); }
  static Json encode(const Type& type) { return type.to_string(); }
  static Json encode(const Value& value) { return encode_value(value); }
  static Json encode(const ScalarFunction* const& function) { return signature_of(*function); }

  // A double could not hold the index of the row id.
  Json encode(const TableColumn& column) {
    Json json{{"column", encode(column.column)}};
    set(json, "index", column.index == TableColumn::kRowId ? Json() : Json(column.index));
    return json;
  }

  static Json encode(const ColumnNames& names) {
    Json list = Json::array();
    for (ColumnId id = 0; id < names.size(); ++id) {
      list.push_back(encode(names[id]));
    }
    return list;
  }

  Json encode(const TablePtr& table) {
    const auto found = std::ranges::find_if(
        footing_.tables, [&](const auto& entry) { return entry.second == table; });
    if (found == footing_.tables.end()) {
      refuse("a plan that reads table \"{}\", which its query does not, cannot be saved",
             table->definition.name);
    }
    return encode(found->first);
  }

  // Each once, since some are told apart by address.
  Json encode(const ExprPtr& expr) {
    if (expr && !numbers_.contains(expr.get())) {
      Json json;
      for_each_detail(*expr, [&](const char* name, const auto& one) { json[name] = encode(one); });
      set(json, "children", encode(expr->children));
      numbers_[expr.get()] = expressions_.size();
      expressions_.push_back(std::move(json));
    }
    return expr ? Json(numbers_.at(expr.get())) : Json();
  }

  Json encode(const NodePtr& node) {
    const size_t id = operators_.size();
    operators_.emplace_back();
    Json json = std::visit([&](const auto& op) { return encode(op); }, node->op);
    json["operator"] = kNames<Operator>[node->op.index()];
    json["spread"] = encode(node->spread);
    set(json, "inputs", encode(node->inputs));
    operators_[id] = std::move(json);
    return id;
  }

  const Footing& footing_;
  Json operators_ = Json::array();
  Json expressions_ = Json::array();
  std::unordered_map<const Expr*, size_t> numbers_;
};

bool takes(ExprKind kind, size_t children) {
  switch (kind) {
    case ExprKind::Cast:
    case ExprKind::Not:
    case ExprKind::IsNull:
      return children == 1;
    case ExprKind::Compare:
    case ExprKind::Arithmetic:
      return children == 2;
    case ExprKind::Case:
      return children % 2 == 1;
    default:
      return children > 0;
  }
}

class Decoder {
 public:
  Decoder(const Json& json, const Footing& footing, const Settings& settings)
      : json_(json),
        footing_(footing),
        settings_(settings),
        nodes_(json.at("operators").size()),
        met_(nodes_.size()) {}

  DecodedPlan whole() && {
    for (const Json& expr : json_.at("expressions")) {
      expressions_.push_back(expression(expr));
    }
    DecodedPlan decoded;
    decode(json_, decoded.plan);
    decode(member(json_, "answered_from_metadata"), decoded.answered);
    decoded.operators = std::move(nodes_);
    return decoded;
  }

 private:
  static const Json& member(const Json& object, const char* name) {
    static const Json kNothing;
    const auto found = object.find(name);
    return found == object.end() ? kNothing : *found;
  }

  template <class T>
  static size_t position_of(const Json& name) {
    const auto found = std::ranges::find(kNames<T>, name.get<std::string>());
    if (found == kNames<T>.end()) {
      refuse("it has {}, which this Crosswind does not know", name.dump());
    }
    return found - kNames<T>.begin();
  }

  template <class T>
  void decode(const Json& json, T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      value = !json.is_null() && json.get<bool>();
    } else if constexpr (std::is_arithmetic_v<T>) {
      value = json.get<T>();
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(position_of<T>(json));
    } else if constexpr (kIs<T, std::optional>) {
      if (!json.is_null()) {
        decode(json, value.emplace());
      }
    } else if constexpr (kIs<T, std::vector>) {
      for (const Json& item : json) {
        decode(item, value.emplace_back());
      }
    } else {
      for_each_field(value, [&](const char* name, auto& field, bool may_be_left_out) {
        if (!may_be_left_out || json.contains(name)) {
          decode(member(json, name), field);
        }
      });
    }
  }

  static void decode(const Json& json, std::string& text) { text = decode_text(json); }
  static void decode(const Json& json, Type& type) { type = decode_type(json); }
  static void decode(const Json& json, Value& value) { value = decode_value(json); }
  void decode(const Json& json, ExprPtr& expr) { expr = expressions_.at(json.get<size_t>()); }
  void decode(const Json& json, TablePtr& table) { table = footing_.tables.at(decode_text(json)); }

  void decode(const Json& json, const ScalarFunction*& function) {
    const auto wanted = json.get<std::string>();
    const Overloads overloads = overloads_of(wanted.substr(0, wanted.find('(')), settings_);
    const auto found =
        std::ranges::find(overloads, wanted, [](auto* one) { return signature_of(*one); });
    if (found == overloads.end()) {
      refuse("there is no function {}", wanted);
    }
    function = *found;
  }

  void decode(const Json& json, TableColumn& column) {
    decode(json.at("column"), column.column);
    column.index = json.value("index", TableColumn::kRowId);
  }

  static void decode(const Json& json, ColumnNames& names) {
    for (const Json& name : json) {
      names.add(decode_text(name), {});
    }
  }

  ExprPtr expression(const Json& json) {
    Expr expr;
    for_each_detail(expr, [&](const char* name, auto& detail) { decode(json.at(name), detail); });
    if (expr.kind == ExprKind::Column) {
      return make_column({expr.column, expr.type});
    }
    if (expr.kind == ExprKind::Constant) {
      return make_constant(expr.constant);
    }
    ExprList children;
    decode(member(json, "children"), children);
    if (expr.function != nullptr ? expr.function->parameters.size() != children.size()
                                 : !takes(expr.kind, children.size())) {
      refuse("expression {} has the wrong number of children", expressions_.size());
    }
    if (expr.function != nullptr) {
      return make_call(*expr.function, std::move(children));
    }
    return with_children(std::make_shared<const Expr>(std::move(expr)), std::move(children));
  }

  void decode(const Json& reference, NodePtr& made) {
    const auto id = reference.get<size_t>();
    if (met_.at(id)) {
      refuse("operator {} occurs twice", id);
    }
    met_[id] = true;
    const Json& json = json_.at("operators").at(id);
    Node node{operator_in(json)};
    decode(json.at("spread"), node.spread);
    decode(member(json, "inputs"), node.inputs);
    nodes_[id] = made = std::make_shared<const Node>(std::move(node));
  }

  Operator operator_in(const Json& json) {
    Operator op;
    [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      const size_t index = position_of<Operator>(json.at("operator"));
      ((index == kIndex ? decode(json, op.emplace<kIndex>()) : void()), ...);
    }(std::make_index_sequence<std::variant_size_v<Operator>>());
    if (auto* scan = std::get_if<Scan>(&op)) {
      check_columns(*scan->table, scan->columns);
      scan->segment_keys = sql::bind_segment_keys(scan->table->definition);
    } else if (const auto* fetch = std::get_if<Fetch>(&op)) {
      check_columns(*fetch->table, fetch->columns);
    }
    return op;
  }

  // The optimizer may have added columns that the query does not name, such as segmentation keys.
  static void check_columns(const Table& table, const std::vector<TableColumn>& columns) {
    for (const auto& [column, index] : columns) {
      if (index != TableColumn::kRowId && table.definition.columns.at(index).type != column.type) {
        refuse("it assumes that column \"{}\" of table \"{}\" is {}",
               table.definition.columns[index].name, table.definition.name,
               column.type.to_string());
      }
    }
  }

  const Json& json_;
  const Footing& footing_;
  const Settings& settings_;
  ExprList expressions_;
  std::vector<NodePtr> nodes_;
  std::vector<bool> met_;
};

}  // namespace

Json encode_plan(const Plan& plan, const std::vector<NodePtr>& answered, const Footing& footing) {
  return Encoder(footing).whole(plan, answered);
}

DecodedPlan decode_plan(const Json& json, const Footing& footing, const Settings& settings) {
  return Decoder(json, footing, settings).whole();
}

}  // namespace crosswind::replay
