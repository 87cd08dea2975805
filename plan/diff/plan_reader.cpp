// Reads the JSON form of a plan, which may come from any file and so is trusted in nothing.
#include <algorithm>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "core/error.h"
#include "plan/diff/saved_plan.h"
#include "plan/explain.h"

namespace crosswind::diff {
namespace {

using Json = nlohmann::json;

constexpr size_t kMostOperators = 50'000;
constexpr int kDeepestDetail = 4;

// The fields of an operator that are no terms: its structure, mere labels, and measurements.
constexpr std::string_view kNoTerms[] = {"id",
                                         "operator",
                                         "inputs",
                                         "table",
                                         "alias",
                                         "build",
                                         "shared",
                                         "recursion",
                                         "survivors",
                                         "estimated_rows",
                                         "rows",
                                         "time_ms",
                                         "memory_bytes",
                                         "counters",
                                         "choices",
                                         "steps",
                                         "rows_before_filters",
                                         "spread",
                                         "links",
                                         "skew",
                                         "broadcast_up_to",
                                         "heavy"};

// Unlike Json::value it does not copy, which would recurse.
const Json& member(const Json& object, const char* name) {
  static const Json kNothing;
  const auto found = object.find(name);
  return found == object.end() ? kNothing : *found;
}

template <class Value>
Value member_or(const Json& object, const char* name, Value otherwise) {
  const Json& value = member(object, name);
  return value.is_null() ? otherwise : value.get<Value>();
}

std::string text_of(const Json& value, int depth = 0) {
  if (value.is_primitive()) {
    return value.is_string() ? value.get<std::string>() : value.dump();
  }
  if (depth == kDeepestDetail) {
    throw Error(ErrorKind::Data, "a detail is nested over {} deep", kDeepestDetail);
  }
  std::string text;
  for (const auto& [key, item] : value.items()) {
    text += (text.empty() ? "" : ", ") + (value.is_object() ? key + "=" : "");
    text += text_of(item, depth + 1);
  }
  return text;
}

}  // namespace

class PlanReader {
 public:
  PlanReader(SavedPlan& plan, bool by_text) : plan_(plan), by_text_(by_text) {}

  void read(const Json& document) {
    const Json& json = document.contains("plan") ? document["plan"] : document;
    check_version(json);
    plan_.has_identities = json.contains("terms");
    plan_.measured = json["root"].contains("rows");
    plan_.workers = member_or<uint64_t>(json, "workers", 0);
    for (const Json& worker : member(json, "cluster")) {
      plan_.bytes_sent += worker.at("bytes_sent").get<double>();
    }
    read_tree(json["root"]);
    for (const Json& shared : member(json, "shared")) {
      shared_.push_back(read_tree(shared));
    }
    for (const Json& pass : member(json, "transfer")) {
      read_tree(pass)->is_pass = true;
    }
    plan_.list_nodes();
    for (const auto& [node, source] : sources_) {
      place_ = fmt::format("operator {}: ", node->id);
      read_details(*source, member(json, "terms"), *node);
    }
    place_.clear();
    size_t order = 0;
    for (const Json& id : member(json, "relations")) {
      if (const auto found = by_id_.find(id.get<uint64_t>()); found != by_id_.end()) {
        found->second->query_order = order++;
      }
    }
    link_filters(member(json, "join_filters"));
  }

  // Where it has got to, as the start of a message.
  const std::string& place() const { return place_; }

 private:
  static void check_version(const Json& json) {
    if (!member(json, "version").is_number_unsigned() || !json.contains("root")) {
      throw Error(ErrorKind::Data, R"(it lacks "version" or "root")");
    }
    if (const auto version = json["version"].get<uint64_t>(); version != kPlanVersion) {
      throw Error(ErrorKind::Data, "it has version {}, and this build reads version {}", version,
                  kPlanVersion);
    }
  }

  SavedNode* read_tree(const Json& root) {
    size_t next = sources_.size();
    plan_.roots.push_back(add_node(root, nullptr));
    for (; next < sources_.size(); ++next) {
      const auto [node, source] = sources_[next];
      for (const Json& input : (*source)["inputs"]) {
        node->inputs.push_back(add_node(input, node));
      }
    }
    return plan_.roots.back();
  }

  SavedNode* add_node(const Json& json, SavedNode* parent) {
    if (!member(json, "id").is_number_unsigned() || !member(json, "operator").is_string() ||
        !member(json, "inputs").is_array()) {
      throw Error(ErrorKind::Data, R"({} lacks "id", "operator" or "inputs")",
                  parent ? fmt::format("an input of operator {}", parent->id) : "a root");
    }
    if (sources_.size() == kMostOperators) {
      throw Error(ErrorKind::Data, "it has over {} operators", kMostOperators);
    }
    SavedNode& node =
        plan_.storage_.emplace_back(SavedNode{.id = json["id"].get<uint64_t>(),
                                              .name = json["operator"].get<std::string>(),
                                              .parent = parent});
    if (!by_id_.emplace(node.id, &node).second) {
      throw Error(ErrorKind::Data, "two operators have the id {}", node.id);
    }
    sources_.emplace_back(&node, &json);
    return &node;
  }

  void read_details(const Json& json, const Json& glossary, SavedNode& node) const {
    node.table = member_or<std::string>(json, "table", "");
    node.alias = member_or<std::string>(json, "alias", "");
    node.spread = member_or<std::string>(json, "spread", "");
    if (const auto build = member_or<std::string>(json, "build", ""); !build.empty()) {
      if (node.inputs.size() != 2 || (build != "left" && build != "right")) {
        throw Error(ErrorKind::Data, "it cannot build its {} input", build);
      }
      node.built = node.inputs[build == "left" ? 0 : 1];
    }
    if (json.contains("shared")) {
      const auto index = json["shared"].get<size_t>();
      if (index >= shared_.size() || !node.is_leaf()) {
        throw Error(ErrorKind::Data, "it cannot read shared sub-plan {}", index);
      }
      node.sub_plan = shared_[index];
    }
    read_measurements(json, node);
    for (const auto& [field, value] : json.items()) {
      if (std::ranges::count(kNoTerms, field) > 0) {
        continue;
      }
      const bool is_sequence = field == "order" || (field == "keys" && node.name == "Sort");
      Digest position = 0;
      for (const Json& item : value) {  // A single value is its own only item.
        Term& term = node.terms.emplace_back(read_term(field, text_of(item), glossary));
        term.shape = is_sequence ? digest(term.shape, position++) : term.shape;
      }
    }
    // The order of a join's keys means nothing, except that a merge walks along the first.
    if (const Json& keys = member(json, "keys"); node.name == "MergeJoin" && keys.size() > 1) {
      node.terms.push_back(read_term("along", text_of(keys.at(0)), glossary));
    }
    // The very threshold and values follow from estimates and from the number of workers.
    if (json.contains("broadcast_up_to")) {
      node.terms.push_back({.field = "decided", .text = "when running"});
    }
    if (json.contains("heavy")) {
      node.terms.push_back({.field = "heavy", .text = "split", .shape = 1});
    }
  }

  static void read_measurements(const Json& json, SavedNode& node) {
    node.estimated_rows = member_or(json, "estimated_rows", 0.0);
    if (json.contains("rows")) {
      node.rows = json["rows"].get<double>();
    }
    node.time_ms = member_or(json, "time_ms", 0.0);
    node.counters = member_or(json, "counters", node.counters);
    node.bytes_sent = node.counter("bytes_sent");
    node.choices = member_or(json, "choices", node.choices);
  }

  Term read_term(const std::string& field, const std::string& text, const Json& glossary) const {
    Term term{.field = field, .text = text, .shape = digest(text)};
    const auto entry = glossary.find(text);
    // A column may be called `left`, or a constant be 10, and still mean no kind and no limit.
    const bool is_literal = field == "kind" || field == "limit" || field == "count" ||
                            field == "offset" || field == "partial" || field == "partitions" ||
                            field == "keeps_survivors" || field == "shards" || field == "algorithm";
    term.names_columns = !is_literal;
    if (by_text_ || is_literal || entry == glossary.end()) {
      return term;
    }
    term.shape = digest(entry->at("shape").get<std::string>());
    term.ordered = member_or(*entry, "ordered", false);
    for (const Json& id : entry->at("relations")) {
      const auto found = by_id_.find(id.get<uint64_t>());
      if (found == by_id_.end()) {
        throw Error(ErrorKind::Data, "{} reads operator {}, which is missing", text, id.dump());
      }
      term.relations.push_back(found->second);
    }
    if (entry->contains("filter")) {
      term.filter = (*entry)["filter"].get<uint64_t>();
    }
    return term;
  }

  // Leaves test filters, except in the "builds" of a pass.
  void link_filters(const Json& profiles) {
    const auto makes = [](const SavedNode& node, const Term& term) {
      return !node.is_leaf() || term.field == "builds";
    };
    std::unordered_map<uint64_t, FilterEdge> made;
    for (SavedNode* node : plan_.nodes) {
      for (Term& term : node->terms) {
        if (term.filter && makes(*node, term)) {
          made[*term.filter] = {.source = node, .made = &term};
        }
      }
    }
    for (const Json& profile : profiles) {
      if (const auto found = made.find(profile.at("id").get<uint64_t>()); found != made.end()) {
        found->second.kinds = member_or<std::string>(profile, "kinds", "");
        found->second.source->bytes_sent += member_or(profile, "bytes_sent", 0.0);
      }
    }
    for (SavedNode* node : plan_.nodes) {
      for (Term& term : node->terms) {
        if (!term.filter || makes(*node, term)) {
          continue;
        }
        if (!made.contains(*term.filter)) {
          throw Error(ErrorKind::Data, "operator {} tests join filter {}, which nothing makes",
                      node->id, *term.filter);
        }
        FilterEdge& edge = plan_.filters.emplace_back(made[*term.filter]);
        edge.target = node;
        edge.tested = &term;
      }
    }
  }

  SavedPlan& plan_;
  bool by_text_;
  std::string place_;
  std::vector<std::pair<SavedNode*, const Json*>> sources_;
  std::unordered_map<uint64_t, SavedNode*> by_id_;
  std::vector<SavedNode*> shared_;
};

SavedPlan::SavedPlan(std::string_view json, std::string_view what, bool by_text) {
  PlanReader reader(*this, by_text);
  const auto refusal = [&](std::string_view cause) {
    return Error(ErrorKind::Data, "{} is no plan or profile that can be read: {}{}", what,
                 reader.place(), cause);
  };
  try {
    reader.read(Json::parse(json));
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();  // "[json.exception.kind.number] cause"
    throw refusal(message.substr(message.find(' ') + 1));
  } catch (const Error& error) {
    throw refusal(error.what());
  }
}

}  // namespace crosswind::diff
