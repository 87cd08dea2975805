// The text form of a plan is drawn from its JSON form, so the two cannot disagree.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "plan/explain.h"

namespace crosswind {
namespace {

using Json = nlohmann::ordered_json;

std::string to_text(const Json& value) {
  if (value.is_string()) {
    return value.get<std::string>();
  }
  if (value.is_number_float()) {
    return fmt::format("{:.2f}", value.get<double>());
  }
  if (value.is_primitive()) {
    return value.dump();
  }
  std::vector<std::string> parts;
  for (const auto& [key, item] : value.items()) {
    parts.push_back(value.is_object() ? key + "=" + to_text(item) : to_text(item));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

// The operator and its single values go on one line, and each list on a line below.
void write_node(const Json& node, const std::string& branch, const std::string& indent,
                std::string& text) {
  const Json& inputs = node["inputs"];
  text += branch + to_text(node["operator"]);
  std::string lists;
  for (const auto& [key, value] : node.items()) {
    if (key == "operator" || key == "inputs" || key == "links" ||
        (key == "id" && !node.contains("rows"))) {
      continue;
    }
    if (key == "estimated_rows") {
      // A logical plan has none yet.
      text += value == 0 ? "" : fmt::format(" {}={:.0f}", key, value.get<double>());
    } else if (value.is_primitive()) {
      text += fmt::format(" {}={}", key, to_text(value));
    } else if (!value.empty()) {
      lists +=
          fmt::format("{}{} {}: {}\n", indent, inputs.empty() ? " " : "│", key, to_text(value));
    }
  }
  text += "\n" + lists;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const bool last = i + 1 == inputs.size();
    write_node(inputs[i], indent + (last ? "└─" : "├─"), indent + (last ? "  " : "│ "), text);
  }
}

void write_line(std::string_view title, const Json& object, std::string& text) {
  text += title;
  for (const auto& [key, value] : object.items()) {
    text += fmt::format(" {}={}", key, value.is_array() ? value.dump() : to_text(value));
  }
  text += "\n";
}

}  // namespace

std::string plan_to_text(const Plan& plan, const ExecutionProfile* profile) {
  const Json json = plan_to_json(plan, profile);
  std::string text;
  write_node(json["root"], "", "", text);
  for (size_t i = 0; i < json["shared"].size(); ++i) {
    text += fmt::format("Shared {}\n", i);
    write_node(json["shared"][i], "└─", "  ", text);
  }
  for (size_t i = 0; i < json["transfer"].size(); ++i) {
    text += fmt::format("Transfer {}\n", i);
    write_node(json["transfer"][i], "└─", "  ", text);
  }
  for (Json filter : json.value("join_filters", Json::array())) {
    const Json tests = filter["tests"];
    filter.erase("tests");
    write_line("JoinFilter", filter, text);
    for (const Json& test : tests) {
      write_line("  Test", test, text);
    }
  }
  for (Json pipeline : json.value("pipelines", Json::array())) {
    pipeline.erase("spans");
    write_line("Pipeline", pipeline, text);
  }
  for (const Json& worker : json.value("cluster", Json::array())) {
    write_line("Worker", worker, text);
  }
  for (const Json& retry : json.value("retries", Json::array())) {
    text += fmt::format("Retry: {}\n", to_text(retry));
  }
  return text;
}

}  // namespace crosswind
