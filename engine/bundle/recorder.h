// Notes all that planning learns from the data. It stays in memory: a bundle takes from it only
// what planning turns out to need without the data.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "optimizer/estimate/evidence.h"
#include "plan/recording.h"

namespace crosswind {

class Recorder : public Recording, public Evidence {
 public:
  std::optional<Finding> find(const std::string& inquiry, const Look& look) override {
    return findings[inquiry] = look();
  }
  void settle(Topic /*topic*/, Digest question, Numbers& answer) override {
    numbers.try_emplace(question, answer);
  }
  void settle(Digest question, std::vector<Value>& answer,
              const Placeholder& /*withheld*/) override {
    values.try_emplace(question, answer);
  }
  void begin() override {}
  void review(const Plan& plan, std::vector<std::string>& /*fallbacks*/) override { latest = plan; }

  Plan latest;
  std::vector<Value> shown;  // What the queries' plans hold of the data. No other value is kept.
  std::map<std::string, std::optional<Finding>> findings;
  std::unordered_map<Digest, Numbers> numbers;
  std::unordered_map<Digest, std::vector<Value>> values;
};

}  // namespace crosswind
