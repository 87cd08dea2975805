#include "engine/replay/checksums.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <ranges>

#include "plan/digest.h"

namespace crosswind::replay {
namespace {

constexpr int kDeepestPart = 32;

Digest digest_of(const Json& json, int depth = 0) {
  if (depth > kDeepestPart) {
    refuse("a part of it is nested over {} deep", kDeepestPart);
  }
  if (json.is_string()) {
    return digest(1, digest(json.get_ref<const std::string&>()));
  }
  if (json.is_number_float()) {
    return digest(fmt::to_string(json.get<double>()));  // 1.0 is 1.
  }
  if (json.is_primitive()) {
    return digest(json.dump());
  }
  Digest all = json.is_array() ? 2 : 3;
  for (const auto& [key, item] : json.items()) {  // An object's are sorted.
    all = digest(digest(all, json.is_array() ? 0 : digest(key)), digest_of(item, depth + 1));
  }
  return all;
}

Digest digest_of_operator(const Json& shown) {
  Digest all = shown.at("inputs").size();
  for (const auto& [key, item] : shown.items()) {
    if (key != "inputs" && key != "build" && key != "estimated_rows") {
      all = digest(digest(all, digest(key)), digest_of(item));
    }
  }
  return all;
}

}  // namespace

std::vector<const Json*> shown_operators(const Json& document) {
  std::vector<const Json*> pending;
  const auto add = [&](const Json& list) {
    for (const Json& item : std::views::reverse(list.get_ref<const Json::array_t&>())) {
      pending.push_back(&item);
    }
  };
  add(document.at("transfer"));
  add(document.at("shared"));
  pending.push_back(&document.at("root"));
  std::vector<const Json*> operators;
  while (!pending.empty()) {
    operators.push_back(pending.back());
    pending.pop_back();
    add(operators.back()->at("inputs"));
  }
  return operators;
}

Json checksums_of(const Json& document) {
  Json checksums = Json::object();
  const auto add = [&](const std::string& part, Digest sum) {
    checksums[part] = fmt::format("{:016x}", sum);
  };
  for (const auto& [key, part] : document.items()) {
    if (key == "shared" || key == "transfer") {
      add(key, part.size());
    } else if (key != "root" && key != "replay" && key != "checksums") {
      add(key, digest_of(part));
    }
  }
  for (const auto& [key, part] : document.at("replay").items()) {
    add("replay." + key, digest_of(part));
  }
  for (size_t id = 0; const Json* shown : shown_operators(document)) {
    add(fmt::format("operator {}", id++), digest_of_operator(*shown));
  }
  return checksums;
}

void verify_checksums(const Json& document) {
  const Json& saved = document.at("checksums");
  const Json actual = checksums_of(document);
  for (const Json* side : {&actual, &saved}) {
    for (const auto& [part, sum] : side->items()) {
      if (!saved.contains(part) || !actual.contains(part) || saved.at(part) != actual.at(part)) {
        refuse(
            "its part \"{}\" was edited or damaged. Only \"build\" and \"estimated_rows\" of the "
            "operators under \"root\", \"shared\" and \"transfer\" can be edited; use hints to "
            "change anything else",
            part);
      }
    }
  }
}

}  // namespace crosswind::replay
