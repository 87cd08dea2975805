#include "engine/replay/pins.h"

#include <algorithm>

#include "plan/hints.h"
#include "sql/parse/token_stream.h"

namespace crosswind::replay {
namespace {

std::string hints_in(std::string_view text) {
  std::string hints;
  for (const sql::Token& token : sql::tokenize(text)) {
    hints += token.kind == sql::TokenKind::Hint ? token.text : "";
  }
  return hints;
}

}  // namespace

const Setting kPinnedPlans = Setting::choice(
    "pinned_plans", {"use", "strict", "ignore"},
    "Whether a query runs the plan that is pinned to it. If that no longer holds, use plans "
    "afresh and says why, and strict fails.");

std::string pin_key(std::string_view query) {
  std::string key;
  for (const auto& [kind, position, text] : sql::tokenize(query)) {
    if (kind != sql::TokenKind::End && kind != sql::TokenKind::Hint && text != ";") {
      key += kind == sql::TokenKind::Word ? sql::lower_case(text) : std::string(text);
      key += ' ';
    }
  }
  return key;
}

const Pin* find_pin(const Pins& pins, const Footing& query, const Settings& settings) {
  if (settings.text(kPinnedPlans) == "ignore") {
    return nullptr;
  }
  const auto [first, last] = pins.equal_range(pin_key(query.query));
  const auto found = std::find_if(
      first, last, [&](const auto& entry) { return entry.second.tables == query.named_tables; });
  return found == last ? nullptr : &found->second;
}

bool has_other_hints(std::string_view statement, const Pin& pin, const Settings& settings) {
  const std::string hints = hints_in(statement);
  return !settings.text(kHints).empty() || (!hints.empty() && hints != hints_in(pin.query));
}

sql::SystemTable pins_table(std::function<std::shared_ptr<const Contents>()> contents) {
  sql::SystemTable table{
      std::string(kSystemSchema),
      "pinned_plans",
      {{"id", kBigInt}, {"query", kVarchar}, {"tables", kVarchar}, {"plan", kVarchar}}};
  table.rows = [contents = std::move(contents)](const std::string& /*database*/) {
    std::vector<std::vector<Value>> rows;
    const std::shared_ptr<const Pins> pins = contents()->pins;
    for (const auto& [key, pin] : *pins) {
      rows.push_back({Value::of(kBigInt, pin.id), Value::text(pin.query), Value::text(pin.tables),
                      Value::text(pin.plan)});
    }
    std::ranges::sort(rows, {}, [](const std::vector<Value>& row) { return row[0].as_integer(); });
    return rows;
  };
  return table;
}

}  // namespace crosswind::replay
