// A bundle as JSON that a person can audit and edit. docs/bundles.md describes it.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "engine/bundle/state.h"
#include "engine/replay/value_codec.h"

namespace crosswind {
namespace {

using Json = nlohmann::ordered_json;

// A bound that was cut short need not be UTF-8.
Json text_json(const std::string& text) { return replay::encode_text(text); }

Json value_json(const Value& value) {
  return value.is_null() ? Json() : text_json(value.to_string());
}

Json number_json(double number) {
  return number == std::floor(number) && number >= 0 && number < 0x1p53
             ? Json(static_cast<uint64_t>(number))
             : Json(number);
}

std::string hexadecimal(Digest digest) { return fmt::format("{:016x}", digest); }

template <class Items, class ToJson>
Json array_of(const Items& items, const ToJson& to_json) {
  Json array = Json::array();
  for (const auto& item : items) {
    array.push_back(std::invoke(to_json, item));
  }
  return array;
}

Json column_definition_json(const ColumnDefinition& column) {
  Json json{{"name", text_json(column.name)}, {"type", column.type.to_string()}};
  for (const auto& [flag, is_set] :
       {std::pair("not_null", column.not_null), std::pair("any_case", column.any_case),
        std::pair("searched", column.searched)}) {
    if (is_set) {
      json[flag] = true;
    }
  }
  if (!column.refusal.empty()) {
    json["refusal"] = text_json(column.refusal);
  }
  return json;
}

Json definition_json(const TableDefinition& table) {
  Json json{{"name", text_json(table.name)},
            {"columns", array_of(table.columns, column_definition_json)}};
  if (table.view) {
    json["text"] = text_json(table.view->text);
    json["renamed_columns"] = table.view->renamed_columns;
    json["references"] = array_of(table.view->references, [](const ViewReference& one) {
      return Json{{"position", one.position},
                  {"table", text_json(one.table)},
                  {"columns", array_of(one.columns, text_json)}};
    });
    return json;
  }
  json["primary_key"] = table.primary_key;
  json["unique_keys"] = table.unique_keys;
  json["foreign_keys"] = array_of(table.foreign_keys, [](const ForeignKey& key) {
    return Json{{"columns", key.columns},
                {"table", text_json(key.table)},
                {"referenced_columns", key.referenced_columns}};
  });
  json["partition_rows"] = table.partition_rows;
  json["cluster_keys"] = array_of(table.cluster_keys, text_json);
  json["segment_keys"] = array_of(table.segmentation.keys, text_json);
  json["shards"] = table.segmentation.shards;
  json["replicated"] = table.segmentation.replicated;
  return json;
}

// Left out if it is the default in every partition.
template <class Item, class Field>
void add_if_any(const char* name, const std::vector<Item>& items, Field Item::* field, Json& json) {
  if (std::ranges::any_of(items, [&](const Item& item) { return item.*field != Field(); })) {
    json[name] = array_of(items, field);
  }
}

Json column_json(const std::pair<const size_t, ColumnSummary>& entry) {
  const auto& [position, column] = entry;
  Json json{{"column", position},
            {"read", column.is_read},
            {"distinct", number_json(column.distinct)},
            {"sorted", column.sorted},
            {"dictionary", column.has_dictionary}};
  add_if_any("nulls", column.chunks, &ChunkSummary::nulls, json);
  add_if_any("ascends", column.chunks, &ChunkSummary::sorted, json);
  if (bounds_of(column)) {
    for (const auto& [name, end] :
         {std::pair("min", &ValueBounds::least), std::pair("max", &ValueBounds::greatest)}) {
      json[name] = array_of(column.chunks, [end](const ChunkSummary& chunk) {
        return chunk.bounds ? value_json(*chunk.bounds.*end) : Json();
      });
    }
  }
  if (!column.sample.empty()) {
    json["sample"] = array_of(column.sample, value_json);
  }
  return json;
}

Json table_json(const TableSummary& table) {
  Json json = table.definition.columns.empty()
                  ? Json{{"digest", hexadecimal(table.identity)}}
                  : Json{{"definition", definition_json(table.definition)}};
  json["external"] = table.is_external;
  json["rows"] = array_of(table.partitions, &PartitionSummary::rows);
  add_if_any("deleted", table.partitions, &PartitionSummary::deleted, json);
  add_if_any("shard", table.partitions, &PartitionSummary::shard, json);
  json["statistics"] = array_of(table.columns, column_json);
  return json;
}

Json finding_json(const std::pair<const std::string, std::optional<Finding>>& entry) {
  const auto& [inquiry, finding] = entry;
  Json json{{"inquiry", text_json(inquiry)}};
  if (finding) {
    json["counts"] = array_of(finding->counts, number_json);
    if (finding->rows) {
      json["rows"] = number_json(*finding->rows);
    }
  }
  return json;
}

template <class Answer, class ToJson>
Json answers_json(const std::map<Digest, Answer>& answers, const ToJson& to_json) {
  Json::object_t object;
  object.reserve(answers.size());
  for (const auto& [question, answer] : answers) {
    // Inserting by key would search them all.
    object.emplace_back(hexadecimal(question), array_of(answer, to_json));
  }
  return object;
}

// Whatever lies deeper than `levels` is kept on one line.
void print(const Json& json, int levels, const std::string& indent, std::string& out) {
  if (levels == 0 || json.empty() || json.is_primitive() ||
      (json.is_array() && json.front().is_primitive()) ||
      (json.is_object() && json.contains("inquiry"))) {
    out += json.dump();
    return;
  }
  out += json.is_array() ? '[' : '{';
  for (const char* separator = "\n"; const auto& item : json.items()) {
    out += std::exchange(separator, ",\n") + indent + ' ';
    out += json.is_array() ? "" : Json(item.key()).dump() + ": ";
    print(item.value(), levels - 1, indent + ' ', out);
  }
  out += '\n' + indent + (json.is_array() ? ']' : '}');
}

}  // namespace

std::string bundle_to_json(const Bundle::State& bundle) {
  const BundleOptions form = bundle.form;
  Json json{{"format", kBundleFormat},
            {"version", kBundleVersion},
            {"form", form.anonymous ? "anonymous"
                     : form.samples ? "samples"
                                    : "statistics"},
            {"settings", Json::object()}};
  for (const auto& [name, value] : bundle.settings) {
    json["settings"][name] = text_json(value);
  }
  json["queries"] = array_of(bundle.queries, [&](const BundledQuery& query) {
    return form.anonymous ? Json{{"fingerprint", query.fingerprint}}
                          : Json{{"name", text_json(query.name)},
                                 {"text", text_json(query.text)},
                                 {"fingerprint", query.fingerprint}};
  });
  json["tables"] = array_of(bundle.tables, table_json);
  if (!form.anonymous) {
    json["views"] = array_of(bundle.views, definition_json);
    json["database"] = text_json(bundle.path.database);
    json["search_path"] = array_of(bundle.path.schemas, text_json);
    json["pins"] = array_of(bundle.pins, [](const Pin& pin) {
      return Json{{"id", pin.id},
                  {"query", text_json(pin.query)},
                  {"tables", text_json(pin.tables)},
                  {"plan", text_json(pin.plan)}};
    });
    json["findings"] = array_of(bundle.answers.findings, finding_json);
    json["values"] = answers_json(
        bundle.answers.values,
        [](const std::optional<std::string>& text) { return text ? text_json(*text) : Json(); });
  }
  json["cardinalities"] = answers_json(bundle.answers.cardinalities, number_json);
  std::string text;
  print(json, 4, "", text);
  if (text.size() >= kMostBundleBytes) {
    throw Error(ErrorKind::Unsupported, "the bundle would exceed {} MiB; give it fewer queries",
                kMostBundleBytes >> 20);
  }
  return text + '\n';
}

}  // namespace crosswind
