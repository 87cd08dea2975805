#include "cluster/shipped_plan.h"

#include <unordered_map>

#include "core/wire.h"
#include "functions/plugin_function.h"
#include "plan/pruning.h"

namespace crosswind {
namespace {

// In place of an expression that has come before, its number. Some are told apart by address.
constexpr uint32_t kNull = UINT32_MAX;
constexpr uint32_t kNew = UINT32_MAX - 1;

class PlanEncoder : public wire::Encoder {
 public:
  explicit PlanEncoder(EncodedPlan& encoded) : encoded_(encoded) {}

  using Encoder::encode;

  void encode(const ExprPtr& expr) {
    const auto known = numbers_.find(expr.get());
    wire::put(*this, !expr ? kNull : known != numbers_.end() ? known->second : kNew);
    if (expr && known == numbers_.end()) {
      wire::put(*this, *expr);
      numbers_.emplace(expr.get(), numbers_.size());
    }
  }

  void encode(const ScalarFunction* const& function) {
    if (PluginFunction::of(function) != nullptr) {
      throw Error(ErrorKind::Plugin, "workers have no plug-ins, and cannot call function \"{}\"",
                  function->name);
    }
    wire::put(*this, function != nullptr ? function - scalar_functions().data() : -1);
  }

  void encode(const NodePtr& node) {
    wire::put(*this, *node);
    encoded_.nodes.push_back(node.get());
  }

  void encode(const TablePtr& table) {
    std::vector<TablePtr>& tables = encoded_.tables;
    const size_t position = std::ranges::find(tables, table) - tables.begin();
    tables.resize(std::max(tables.size(), position + 1), table);
    wire::put(*this, position);
  }

  // Names are for people, and workers show none.
  void encode(const ColumnNames& names) { wire::put(*this, names.size()); }
  void encode(const LabelPtr&) {}
  void encode(const HintsPtr&) {}

 private:
  EncodedPlan& encoded_;
  std::unordered_map<const Expr*, uint32_t> numbers_;
};

class PlanDecoder : public wire::Decoder {
 public:
  PlanDecoder(std::string_view bytes, const std::vector<TablePtr>& tables,
              std::vector<const Node*>& nodes)
      : Decoder(bytes), tables_(tables), nodes_(nodes) {}

  using Decoder::decode;

  void decode(ExprPtr& expr) {
    const auto number = wire::get<uint32_t>(*this);
    if (number == kNew) {
      expr = std::make_shared<const Expr>(wire::get<Expr>(*this));
      expressions_.push_back(expr);
    } else if (number != kNull) {
      expr = expressions_.at(number);
    }
  }

  void decode(const ScalarFunction*& function) {
    const auto position = wire::get<ptrdiff_t>(*this);
    function = position < 0 ? nullptr : &scalar_functions()[position];
  }

  void decode(NodePtr& node) {
    node = std::make_shared<const Node>(wire::get<Node>(*this));
    nodes_.push_back(node.get());
  }

  void decode(TablePtr& table) { table = tables_.at(wire::get<size_t>(*this)); }

  void decode(ColumnNames& names) {
    for (auto left = wire::get<size_t>(*this); left > 0; --left) {
      names.add({}, {});
    }
  }
  void decode(LabelPtr&) {}
  void decode(HintsPtr&) {}

 private:
  const std::vector<TablePtr>& tables_;
  std::vector<const Node*>& nodes_;
  ExprList expressions_;
};

struct ProfileEncoder : wire::Encoder {
  void encode(const Node* const& node) { wire::put(*this, numbers.at(node)); }

  std::unordered_map<const Node*, size_t> numbers;
};

struct ProfileDecoder : wire::Decoder {
  void decode(const Node*& node) { node = nodes.at(wire::get<size_t>(*this)); }

  const std::vector<const Node*>& nodes;
};

}  // namespace

EncodedPlan::EncodedPlan(const Plan& plan) {
  PlanEncoder out(*this);
  wire::put(out, plan);
  bytes = std::move(out.bytes);
}

ExecutionProfile EncodedPlan::decode_profile(std::string_view bytes) const {
  ProfileDecoder in{wire::Decoder(bytes), nodes};
  return wire::get<ExecutionProfile>(in);
}

DecodedPlan::DecodedPlan(std::string_view bytes, const std::vector<TablePtr>& tables) {
  PlanDecoder in(bytes, tables, nodes);
  wire::read(in, plan);
}

std::string DecodedPlan::encode_profile(const ExecutionProfile& profile) const {
  ProfileEncoder out;
  for (size_t number = 0; number < nodes.size(); ++number) {
    out.numbers[nodes[number]] = number;
  }
  wire::put(out, profile);
  return std::move(out.bytes);
}

}  // namespace crosswind
