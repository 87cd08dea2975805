#include "engine/bundle/rehearsal.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>

namespace crosswind {
namespace {

bool is_only_counts(const std::optional<Finding>& finding) {
  return finding && finding->values.empty() && (finding->rows || !finding->counts.empty());
}

}  // namespace

std::optional<Finding> Rehearsal::find(const std::string& inquiry, const Look& look) {
  if (!look()) {
    const auto found = data_.findings.find(inquiry);
    const bool is_held = found != data_.findings.end() && is_only_counts(found->second);
    if (!form_.anonymous) {
      answers_.findings[inquiry] = is_held ? found->second : std::nullopt;
    } else if (is_held && found->second->rows) {
      answers_.cardinalities[digest(inquiry)] = {*found->second->rows};
    }
  }
  return Playback::find(inquiry, look);
}

void Rehearsal::settle(Topic topic, Digest question, Numbers& answer) {
  const auto found = data_.numbers.find(question);
  if (found != data_.numbers.end() && (is_complete_on(topic) || found->second != answer)) {
    Numbers& held = answers_.cardinalities[question] = found->second;
    if (topic == Topic::Span) {
      held[0] = std::stod(fmt::format("{:.{}g}", held[0], span_digits_));
    }
  }
  Playback::settle(topic, question, answer);
}

void Rehearsal::settle(Digest question, std::vector<Value>& answer, const Placeholder& withheld) {
  const auto found = data_.values.find(question);
  if (found != data_.values.end() && found->second != answer) {
    keep(question, found->second);
  }
  Playback::settle(question, answer, withheld);
}

void Rehearsal::keep(Digest question, const std::vector<Value>& values) {
  if (form_.anonymous) {
    answers_.cardinalities[question] = {static_cast<double>(values.size())};
    return;
  }
  auto& texts = answers_.values[question] = {};
  for (const Value& value : values) {
    // Planning may ask for frequent keys only to learn whether there are any.
    const bool is_held = !value.is_null() && std::ranges::count(data_.shown, value) > 0;
    texts.push_back(is_held ? std::optional(value.to_string()) : std::nullopt);
  }
}

}  // namespace crosswind
