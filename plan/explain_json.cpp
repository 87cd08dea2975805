#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "plan/explain.h"
#include "plan/explain_cluster.h"
#include "plan/explain_identity.h"
#include "plan/operator_name.h"
#include "plan/pruning.h"

namespace crosswind {
namespace {

using Json = nlohmann::ordered_json;

// Runs of the partitions that are left to read, such as "3-7".
Json runs_left(const Verdicts& verdicts) {
  Json runs = Json::array();
  for (auto end = verdicts.begin();;) {
    const auto first = std::find_if_not(end, verdicts.end(), is_skipped);
    if (first == verdicts.end()) {
      return runs.empty() ? Json::array({"none"}) : runs;
    }
    end = std::find_if(first, verdicts.end(), is_skipped);
    runs.push_back(end - first == 1 ? std::to_string(first - verdicts.begin())
                                    : fmt::format("{}-{}", first - verdicts.begin(),
                                                  end - verdicts.begin() - 1));
  }
}

// What each text that names columns stands for. A label stands for one column, so a text means the
// same wherever it occurs in a plan.
struct Glossary {
  struct Entry {
    Identity identity;
    std::optional<JoinFilterId> filter;  // That the text makes or tests.
  };

  Identities identities;
  std::map<std::string, Entry> entries;
};

// Writes what is particular to each operator.
class Details {
 public:
  Details(const std::vector<std::string>& labels, Glossary& glossary, Json& json)
      : labels_(labels), glossary_(glossary), identities_(glossary.identities), json_(json) {}

  void operator()(const Scan& scan) {
    json_["table"] = scan.table->definition.name;
    if (!scan.alias.empty() && scan.alias != scan.table->definition.name) {
      json_["alias"] = scan.alias;
    }
    add_table_columns(scan.columns);
    add_expressions("predicates", scan.predicates);
    add_expressions("implied", scan.implied);
    for (const JoinFilterTarget& filter : scan.join_filters) {
      const auto [keys, identity] = tuple(filter.columns, [&](ColumnId id) { return term(id); });
      add("join_filters", {fmt::format("{} in f{}", keys, filter.id), identity}, filter.id);
    }
    if (scan.pruning && std::ranges::any_of(scan.pruning->verdicts, is_skipped)) {
      json_["partitions"] = runs_left(scan.pruning->verdicts);
    }
    if (scan.survivors) {
      json_["survivors"] = *scan.survivors;
    }
  }

  void operator()(const Values& values) {
    json_["count"] = values.rows.size();
    add_columns("columns", values.columns);
  }

  void operator()(const SharedScan& scan) {
    json_["shared"] = scan.index;
    for (const auto& [column, source] : scan.columns) {
      add_definition("columns", column, {labels_[source], identities_.of(column.id)});
    }
  }

  void operator()(const Filter& filter) { add_expressions("predicates", filter.predicates); }

  void operator()(const Map& map) {
    for (const auto& [column, expression] : map.columns) {
      add_definition("columns", column, term(expression));
    }
  }

  void operator()(const Join& join) {
    json_["kind"] = to_string(join.kind);
    add_expressions("predicates", join.predicates);
    add_mark(join.mark);
  }

  void operator()(const PhysicalJoin& join) {
    json_["kind"] = to_string(join.kind);
    json_["build"] = join.build == Side::Left ? "left" : "right";
    add_expressions("keys", predicates_of(PhysicalJoin{.keys = join.keys}));
    add_expressions("residual", join.residual);
    add_mark(join.mark);
    add_filters("join_filters", join.join_filters, [&](size_t key) {
      return term(join.build == Side::Left ? join.keys[key].left : join.keys[key].right);
    });
  }

  void operator()(const TransferPass& pass) {
    json_["keeps_survivors"] = pass.row_id.has_value();
    add_filters("builds", pass.join_filters, [&](size_t key) { return term(pass.keys[key].id); });
  }

  void operator()(const Aggregate& aggregate) {
    if (aggregate.partial) {
      json_["partial"] = true;
    }
    if (aggregate.algorithm != GroupingAlgorithm::Hash) {
      json_["algorithm"] = to_string(aggregate.algorithm);
    }
    add_columns("keys", aggregate.keys);
    for (const Aggregate::Output& output : aggregate.outputs) {
      const std::string call =
          fmt::format("{}({}{})", to_string(output.accumulator), output.distinct ? "DISTINCT " : "",
                      text(output.argument));
      add_definition("outputs", output.column, {call, identities_.of(output)});
    }
  }

  void operator()(const Sort& sort) {
    add_sort_keys("keys", sort.keys);
    if (sort.limit) {
      json_["limit"] = *sort.limit;
    }
  }

  void operator()(const Limit& limit) {
    if (limit.count) {
      json_["count"] = *limit.count;
    }
    if (limit.offset > 0) {
      json_["offset"] = limit.offset;
    }
  }

  void operator()(const Window& window) {
    add_columns("partition", window.partition);
    add_sort_keys("order", window.order);
    for (const Window::Output& output : window.outputs) {
      add_definition("outputs", output.column, term(output));
    }
  }

  void operator()(const UnionAll& all) { add_union_columns(all.columns, all.sources); }

  void operator()(const RecursiveUnion& recursion) {
    json_["kind"] = recursion.distinct ? "distinct" : "all";
    json_["recursion"] = recursion.id;
    add_union_columns(recursion.columns, recursion.sources);
  }

  void operator()(const LastRound& round) {
    json_["recursion"] = round.id;
    add_columns("columns", round.columns);
  }

  void operator()(const Repeat& repeat) {
    json_["times"] = record(term(repeat.count));
    json_["number"] = record(term(repeat.number.id));
  }

  void operator()(const Fetch& fetch) {
    json_["table"] = fetch.table->definition.name;
    json_["row_id"] = record(term(fetch.row_id.id));
    add_table_columns(fetch.columns);
  }

  void operator()(const Exchange& exchange) {
    json_["operator"] = "Exchange";
    json_["kind"] = to_string(exchange.kind);
    add_expressions("keys", exchange.keys);
    add_sort_keys("keys", exchange.order);
    if (exchange.shards > 1) {
      json_["shards"] = exchange.shards;
    }
    if (exchange.role.broadcast_up_to) {
      json_["broadcast_up_to"] = *exchange.role.broadcast_up_to;
    }
    if (exchange.role.heavy) {
      add_expressions("heavy", {exchange.role.heavy});
    }
  }

 private:
  struct Term {
    std::string text;
    Identity identity;
  };

  // Of an expression or a window's output.
  template <class Item>
  std::string text(const Item& item) const {
    return to_string(item, [&](ColumnId id) { return labels_[id]; });
  }
  template <class Item>
  Term term(const Item& item) const {
    return {text(item), identities_.of(item)};
  }
  Term term(ColumnId id) const { return {labels_[id], identities_.of(id)}; }
  template <class Item, class MakeTerm>
  static Term tuple(const std::vector<Item>& items, const MakeTerm& term_of) {
    std::vector<std::string> texts;
    std::vector<Identity> parts;
    for (const Item& item : items) {
      auto [text, identity] = term_of(item);
      texts.push_back(std::move(text));
      parts.push_back(std::move(identity));
    }
    // The keys of a filter follow those of its join, whose order means nothing.
    std::ranges::stable_sort(parts, {}, &Identity::shape);
    return {texts.size() == 1 ? texts[0] : fmt::format("({})", fmt::join(texts, ", ")),
            compose("keys", parts)};
  }
  std::string record(const Term& term, std::optional<JoinFilterId> filter = {}) {
    glossary_.entries.emplace(term.text, Glossary::Entry{term.identity, filter});
    return term.text;
  }
  void add(const char* field, const Term& term, std::optional<JoinFilterId> filter = {}) {
    json_[field].push_back(record(term, filter));
  }
  void add_filters(const char* field, const std::vector<JoinFilterSource>& filters,
                   const std::function<Term(size_t)>& key_term) {
    for (const auto& [id, keys, bounds_only, merged] : filters) {
      const char* part = bounds_only ? "bounds of " : "";
      const auto [text, identity] = tuple(keys, key_term);
      add(field, {fmt::format("f{} := {}{}", id, part, text), compose(part, {identity})}, id);
    }
  }
  void add_sort_keys(const char* field, const std::vector<SortKey>& keys) {
    for (const SortKey& key : keys) {
      const char* nulls = key.nulls_first ? " NULLS FIRST" : " NULLS LAST";
      const std::string order = std::string(key.descending ? " DESC" : "") +
                                (key.nulls_first == key.descending ? "" : nulls);
      const auto [label, identity] = term(key.column.id);
      add(field, {label + order, order.empty() ? identity : compose(order, {identity})});
    }
  }
  void add_expressions(const char* field, const ExprList& exprs) {
    for (const ExprPtr& expr : exprs) {
      add(field, term(expr));
    }
  }
  void add_columns(const char* field, const std::vector<ColumnRef>& columns) {
    for (const ColumnRef& column : columns) {
      add(field, term(column.id));
    }
  }
  void add_union_columns(const std::vector<ColumnRef>& columns,
                         const std::vector<std::vector<ColumnId>>& inputs) {
    for (size_t c = 0; c < columns.size(); ++c) {
      std::vector<std::string> sources;
      for (const std::vector<ColumnId>& input : inputs) {
        sources.push_back(labels_[input[c]]);
      }
      add_definition("columns", columns[c],
                     {fmt::format("{}", fmt::join(sources, " | ")), identities_.of(columns[c].id)});
    }
  }
  void add_table_columns(const std::vector<TableColumn>& columns) {
    for (const TableColumn& column : columns) {
      add("columns", term(column.column.id));
    }
  }
  void add_definition(const char* field, ColumnRef column, const Term& value) {
    add(field, {labels_[column.id] + " := " + value.text, value.identity});
  }
  void add_mark(const std::optional<Mark>& mark) {
    if (mark) {
      add_definition("mark", mark->column, mark->test ? term(mark->test) : Term{"TRUE"});
    }
  }

  const std::vector<std::string>& labels_;
  Glossary& glossary_;
  const Identities& identities_;
  Json& json_;
};

Json with_counts(Json json, const StepCounts& counts) {
  json["rows_in"] = counts.rows_in;
  json["rows_out"] = counts.rows_out;
  json["rows_passed_over"] = counts.rows_passed_over;
  json["pauses"] = counts.pauses;
  if (counts.first_paused_after) {
    json["first_paused_after"] = *counts.first_paused_after;
  }
  return json;
}

class JsonWriter {
 public:
  JsonWriter(const Plan& plan, const ExecutionProfile* profile)
      : plan_(plan), profile_(profile), labels_(plan.names.size()), glossary_{Identities(plan)} {
    for (ColumnId id = 0; id < labels_.size(); ++id) {
      labels_[id] = plan.names[id];
    }
    for (const NodePtr& shared : plan.shared) {
      number_namesakes(*shared);
    }
    number_namesakes(*plan.root);
    for (const TransferPass& pass : plan.transfer) {
      number_namesakes(*pass.scan);
    }
  }

  Json write() {
    Json json{{"version", kPlanVersion}, {"result", Json::array()}};
    for (const ResultColumn& column : plan_.result) {
      json["result"].push_back(column.name);
    }
    if (plan_.workers > 0) {
      json["workers"] = plan_.workers;
    }
    json["root"] = write(*plan_.root);
    json["shared"] = Json::array();
    for (const NodePtr& shared : plan_.shared) {
      json["shared"].push_back(write(*shared));
    }
    json["transfer"] = Json::array();
    for (const TransferPass& pass : plan_.transfer) {
      json["transfer"].push_back(write(*pass.scan));
      Details(labels_, glossary_, json["transfer"].back())(pass);
    }
    json["relations"] = ids_of(glossary_.identities.leaves());
    json["terms"] = write_terms();
    if (profile_ != nullptr) {
      json["join_filters"] = Json::array();
      for (const auto& [id, filter] : profile_->join_filters) {
        json["join_filters"].push_back(write(id, filter));
      }
      json["pipelines"] = Json::array();
      for (const PipelineProfile& pipeline : profile_->pipelines) {
        json["pipelines"].push_back(write(pipeline));
      }
      add_cluster(*profile_, json);
    }
    return json;
  }

 private:
  // The second column called x becomes x#2, so that a label stands for one column.
  void number_namesakes(const Node& node) {
    for (const NodePtr& input : node.inputs) {
      number_namesakes(*input);
    }
    for_each_column_made(node.op, [&](ColumnRef column) {
      if (const int count = ++namesakes_[plan_.names[column.id]]; count > 1) {
        labels_[column.id] = fmt::format("{}#{}", plan_.names[column.id], count);
      }
    });
  }

  Json write(const Node& node) {
    Json json{{"id", ids_.emplace(&node, ids_.size()).first->second},
              {"operator", operator_name(node.op)}};
    std::visit(Details(labels_, glossary_, json), node.op);
    if (plan_.workers > 0) {
      json["spread"] = to_string(node.spread);
    }
    json["estimated_rows"] = std::round(node.estimate.rows);
    if (profile_ != nullptr) {
      const auto found = profile_->operators.find(&node);
      const OperatorProfile measured =
          found == profile_->operators.end() ? OperatorProfile{} : found->second;
      json["rows"] = measured.rows;
      if (measured.rows_before_filters) {
        json["rows_before_filters"] = *measured.rows_before_filters;
      }
      json["time_ms"] = measured.time_ms;
      json["memory_bytes"] = measured.memory_bytes;
      json["counters"] = measured.counters;
      json["choices"] = measured.choices;
      for (const auto& [name, counts] : measured.steps) {
        json["steps"].push_back(with_counts({{"step", name}}, counts));
      }
      add_links(measured.links, plan_.workers, json);
    }
    json["inputs"] = Json::array();
    for (const NodePtr& input : node.inputs) {
      json["inputs"].push_back(write(*input));
    }
    return json;
  }

  std::vector<size_t> ids_of(const std::vector<const Node*>& nodes) const {
    std::vector<size_t> ids;
    for (const Node* node : nodes) {
      ids.push_back(ids_.at(node));
    }
    return ids;
  }

  Json write_terms() const {
    Json::object_t terms;
    terms.reserve(glossary_.entries.size());
    for (const auto& [text, entry] : glossary_.entries) {
      const Identity& identity = entry.identity;
      Json term{{"shape", fmt::format("{:016x}", identity.shape)},
                {"relations", ids_of(identity.relations)}};
      if (identity.ordered && identity.relations.size() > 1) {
        term["ordered"] = true;
      }
      if (entry.filter) {
        term["filter"] = *entry.filter;
      }
      terms.emplace_back(text, std::move(term));  // Inserting by key would search them all.
    }
    return terms;
  }

  Json write(JoinFilterId id, const JoinFilterProfile& filter) const {
    Json tests = Json::array();
    for (const auto& [scan, kinds, counts] : filter.tests) {
      tests.push_back(with_counts({{"target", ids_.at(scan)}, {"kinds", kinds}}, counts));
    }
    return {{"id", id},
            {"source", ids_.at(filter.source)},
            {"kinds", filter.kinds},
            {"keys", filter.keys},
            {"bytes", filter.bytes},
            {"build_ms", filter.build_ms},
            {"bytes_sent", filter.bytes_sent},
            {"tests", tests}};
  }

  Json write(const PipelineProfile& pipeline) const {
    std::vector<size_t> operators;
    for (const Node* node : pipeline.operators) {
      operators.push_back(ids_.at(node));
    }
    Json spans = Json::array();
    for (const auto& [thread, start_ms, end_ms] : pipeline.spans) {
      spans.push_back({{"thread", thread}, {"start_ms", start_ms}, {"end_ms", end_ms}});
    }
    return {{"executor", pipeline.executor},
            {"worker", pipeline.worker},
            {"operators", operators},
            {"morsels", pipeline.morsels},
            {"compile_ms", pipeline.compile_ms},
            {"run_ms", pipeline.run_ms},
            {"start_ms", pipeline.start_ms},
            {"spans", spans}};
  }

  const Plan& plan_;
  const ExecutionProfile* profile_;
  std::vector<std::string> labels_;
  Glossary glossary_;
  std::unordered_map<std::string, int> namesakes_;
  std::unordered_map<const Node*, size_t> ids_;
};

}  // namespace

Json plan_to_json(const Plan& plan, const ExecutionProfile* profile) {
  return JsonWriter(plan, profile).write();
}

}  // namespace crosswind
