#include "engine/explain_planning.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "optimizer/hints/hint_text.h"
#include "plan/plan.h"

namespace crosswind {
namespace {

using Json = nlohmann::ordered_json;
using Option = OptimizerProfile::Option;
using Search = OptimizerProfile::Search;

// Two sums of the same costs differ by less than this share.
constexpr double kRounding = 1e-9;

Json to_json(const Option& option) {
  Json json{{"left", option.left}, {"right", option.right}, {"kind", to_string(option.kind)}};
  if (option.algorithm) {
    json["algorithm"] = to_string(*option.algorithm);
    json["build"] = option.build == Side::Left ? "left" : "right";
  }
  json[option.is_bound ? "least_cost" : "cost"] = option.cost;
  return json;
}

Json to_json(const Search& search) {
  Json relations = Json::array();
  for (size_t i = 0; i < search.relations.size(); ++i) {
    relations.push_back({{"name", search.relations[i]}, {"rows", search.relation_rows[i]}});
  }
  Json joins = Json::array();
  for (const OptimizerProfile::ChosenJoin& chosen : search.joins) {
    Json join = to_json(chosen.winner);
    join["rows"] = chosen.rows;
    join["losers"] = Json::array();
    for (const Option& loser : chosen.losers) {
      join["losers"].push_back(to_json(loser));
    }
    joins.push_back(std::move(join));
  }
  return {{"planner", search.planner},        {"cost", search.cost},
          {"time_ms", search.time_ms},        {"relations", relations},
          {"grouped", search.grouped},        {"joins", joins},
          {"tree_hints", tree_hints(search)}, {"row_hints", row_hints(search)}};
}

Json to_json(const OptimizerProfile::Grouping& grouping) {
  Json costs = Json::array();
  for (const auto& [algorithm, cost] : grouping.costs) {
    costs.push_back({{"algorithm", to_string(algorithm)}, {"cost", cost}});
  }
  return {{"keys", grouping.keys}, {"costs", costs}};
}

// Each ends in a line break.
std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

std::string_view without_branches(std::string_view line) {
  return line.substr(std::min(line.find_first_not_of(" │├└─"), line.size()));
}

// A star marks the lines that the earlier plan does not have, at any depth.
std::string marking_news(std::string_view plan, std::string_view earlier) {
  std::multiset<std::string_view> known;
  for (const std::string_view line : lines_of(earlier)) {
    known.insert(without_branches(line));
  }
  std::string text;
  for (const std::string_view line : lines_of(plan)) {
    text += known.extract(without_branches(line)).empty() ? "* " : "  ";
    text += line;
  }
  return text;
}

std::string rewrites_to_text(const OptimizerProfile& profile) {
  std::string text;
  std::string_view earlier;
  for (const OptimizerProfile::Pass& pass : profile.passes) {
    if (!pass.plan.empty()) {
      text += fmt::format("After {}\n{}\n", pass.name,
                          marking_news(pass.plan, earlier.empty() ? pass.plan : earlier));
      earlier = pass.plan;
    }
  }
  return text;
}

// Whole where that shows enough digits.
std::string amount(double value) {
  return value >= 100 && value < 1e15 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}

std::string listed(const std::vector<std::string>& names) {
  return fmt::format("{}", fmt::join(names, " "));
}

std::string against(double loser, double winner) {
  if (std::abs(loser - winner) <= kRounding * winner) {
    return "tie";
  }
  const double ratio = loser / winner;
  return winner == 0  ? ""
         : ratio >= 2 ? amount(ratio) + "x"
                      : fmt::format("{:+.1f}%", 100 * (ratio - 1));
}

using Row = std::array<std::string, 6>;

Row row_of(const Option& option, std::string outcome, std::string margin) {
  const bool turned = option.algorithm && option.build == Side::Left;
  std::string algorithm(option.algorithm ? to_string(*option.algorithm) : "any, either way");
  if (option.kind != JoinKind::Inner) {
    algorithm += fmt::format(" ({}{})", to_string(option.kind), turned ? ", turned" : "");
  }
  return {std::move(outcome),
          (option.is_bound ? ">=" : "") + amount(option.cost),
          std::move(margin),
          std::move(algorithm),
          listed(turned ? option.right : option.left),
          listed(turned ? option.left : option.right)};
}

// The two columns of numbers are aligned to the right.
std::string aligned(const std::vector<Row>& rows) {
  std::array<size_t, std::tuple_size_v<Row>> widths{};
  for (const Row& row : rows) {
    for (size_t c = 0; c < row.size(); ++c) {
      widths[c] = std::max(widths[c], row[c].size());
    }
  }
  std::string text;
  for (const Row& row : rows) {
    text += fmt::format("    {:<{}}  {:>{}}  {:>{}}  {:<{}}  {:<{}}  {}", row[0], widths[0], row[1],
                        widths[1], row[2], widths[2], row[3], widths[3], row[4], widths[4], row[5]);
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

std::string to_text(const OptimizerProfile::ChosenJoin& join) {
  const Option& winner = join.winner;
  std::vector<Row> rows{{"", "cost", "", "algorithm", "probe", "build"},
                        row_of(winner, "chosen", "")};
  for (const Option& loser : join.losers) {
    rows.push_back(
        row_of(loser, loser.is_bound ? "pruned" : "lost", against(loser.cost, winner.cost)));
  }
  const auto is_cheaper = [&](const Option& loser) {
    return !loser.is_bound && loser.cost < winner.cost * (1 - kRounding);
  };
  return fmt::format("  Join of {} {}: {} rows\n{}{}", listed(winner.left), listed(winner.right),
                     amount(join.rows), aligned(rows),
                     std::ranges::any_of(join.losers, is_cheaper)
                         ? "    It was chosen for the order or distribution that its rows have.\n"
                         : "");
}

std::string to_text(const Search& search, size_t number) {
  std::vector<std::string> relations;
  for (size_t i = 0; i < search.relations.size(); ++i) {
    relations.push_back(search.relations[i] + "=" + amount(search.relation_rows[i]));
  }
  std::string text =
      fmt::format("Search {} planner={} cost={} time_ms={:.3f}\n  Rows: {}\n", number,
                  search.planner, amount(search.cost), search.time_ms, fmt::join(relations, ", "));
  if (!search.grouped.empty()) {
    text += fmt::format("  Rows and costs count on a partial grouping of: {}\n",
                        listed(search.grouped));
  }
  for (const OptimizerProfile::ChosenJoin& join : search.joins) {
    text += to_text(join);
  }
  return text + "\n";
}

std::string to_text(const OptimizerProfile::Grouping& grouping) {
  std::vector<Row> rows{{"", "cost", "", "algorithm"}};
  for (const auto& [algorithm, cost] : grouping.costs) {
    const bool is_chosen = rows.size() == 1;
    rows.push_back({is_chosen ? "chosen" : "lost", amount(cost),
                    is_chosen ? "" : against(cost, grouping.costs[0].second),
                    std::string(to_string(algorithm))});
  }
  return fmt::format("Grouping by {}\n{}\n", fmt::join(grouping.keys, ", "), aligned(rows));
}

}  // namespace

Json planning_to_json(const OptimizerProfile& profile) {
  Json json{{"passes", Json::array()},
            {"counters", profile.counters},
            {"fallbacks", profile.fallbacks},
            {"search_ms", profile.search_ms}};
  if (!profile.hints.empty()) {
    json["hints"] = profile.hints;
  }
  for (const OptimizerProfile::Pass& pass : profile.passes) {
    json["passes"].push_back(
        {{"name", pass.name}, {"time_ms", pass.time_ms}, {"changed", pass.changed}});
    if (!pass.plan.empty()) {
      json["passes"].back()["plan"] = pass.plan;
    }
  }
  for (const Search& search : profile.searches) {
    json["searches"].push_back(to_json(search));
  }
  for (const OptimizerProfile::Grouping& grouping : profile.groupings) {
    json["groupings"].push_back(to_json(grouping));
  }
  return json;
}

std::string trace_to_text(const OptimizerProfile& profile) {
  std::string text = rewrites_to_text(profile);
  for (size_t i = 0; i < profile.searches.size(); ++i) {
    text += to_text(profile.searches[i], i + 1);
  }
  for (const OptimizerProfile::Grouping& grouping : profile.groupings) {
    text += to_text(grouping);
  }
  return text;
}

std::string effort_to_text(const OptimizerProfile& profile) {
  std::string text;
  if (!profile.hints.empty()) {
    text += fmt::format("Hints obeyed: {}\n", listed(profile.hints));
  }
  for (const std::string& fallback : profile.fallbacks) {
    text += fmt::format("Fallback: {}\n", fallback);
  }
  if (!profile.counters.empty()) {
    text += fmt::format("Searching search_ms={:.3f}", profile.search_ms);
    for (const auto& [name, count] : profile.counters) {
      text += fmt::format(" {}={}", name, count);
    }
    text += "\n";
  }
  return text;
}

ScopedTrace::ScopedTrace(Settings& settings, bool rewrites, bool searches) : settings_(settings) {
  if (rewrites || searches) {
    before_ = settings;
    const bool both = (rewrites || settings.lists(kTrace, "rewrites")) &&
                      (searches || settings.lists(kTrace, "searches"));
    settings.set(kTrace, both ? "rewrites,searches" : rewrites ? "rewrites" : "searches");
  }
}

ScopedTrace::~ScopedTrace() {
  if (before_) {
    settings_ = std::move(*before_);
  }
}

}  // namespace crosswind
