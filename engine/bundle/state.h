// All that a bundle holds.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "catalog/names.h"
#include "catalog/pins.h"
#include "engine/bundle.h"
#include "engine/bundle/summary.h"
#include "optimizer/estimate/evidence.h"
#include "plan/recording.h"

namespace crosswind {

// What planning was told, by question: see plan/recording.h.
struct RecordedAnswers {
  // By inquiry: see optimizer/estimate/evidence.h. None has values. Where one is missing from its
  // entry, the cardinalities make up for it.
  std::map<std::string, std::optional<Finding>> findings;
  // What the data gave, where the summaries would give something else.
  std::map<Digest, Numbers> cardinalities;
  // Likewise for the values that a plan shows, as text. An anonymous bundle has only their number,
  // as a cardinality.
  std::map<Digest, std::vector<std::optional<std::string>>> values;
};

struct Bundle::State {
  BundleOptions form;
  std::map<std::string, std::string> settings;
  SearchPath path;
  std::vector<BundledQuery> queries;
  std::vector<TableDefinition> views;
  std::vector<TableSummary> tables;
  std::vector<Pin> pins;
  RecordedAnswers answers;
};

// format_writer.cpp and format_reader.cpp
inline constexpr std::string_view kBundleFormat = "crosswind bundle";
inline constexpr unsigned kBundleVersion = 1;
inline constexpr size_t kMostBundleBytes = size_t{256} << 20;
std::string bundle_to_json(const Bundle::State& bundle);
Bundle::State bundle_from_json(std::string_view json);

}  // namespace crosswind
