// A bundle in use: the tables that stand for the real ones, and the recorded answers.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "catalog/catalog.h"
#include "engine/bundle/state.h"
#include "sql/statements.h"

namespace crosswind {

class Playback : public Recording, public Evidence {
 public:
  // An anonymous bundle takes the definitions of its tables, and all views, from `schema`.
  Playback(const Bundle::State& bundle, const BundleScale& scale, const Contents& schema);

  const std::shared_ptr<const Contents>& contents() const { return contents_; }
  // Each throws Error(Unsupported): for a statement that would change something or measure a run,
  // for a query that would read a table, and always.
  static void admit(const sql::ast::Statement& statement);
  static void admit(const Plan& bound);
  [[noreturn]] static void refuse_to_run();

  std::optional<Finding> find(const std::string& inquiry, const Look& look) override;
  void settle(Topic topic, Digest question, Numbers& answer) override;
  void settle(Digest question, std::vector<Value>& answer, const Placeholder& withheld) override;
  void begin() override { gaps_ = {}; }
  void review(const Plan& plan, std::vector<std::string>& fallbacks) override;

 protected:
  // Whether the bundle has every answer on the topic, and not just those that would be wrong.
  bool is_complete_on(Topic topic) const;

  BundleOptions form_;
  RecordedAnswers answers_;

 private:
  // What could not be answered for the statement at hand.
  struct Gaps {
    std::set<std::string> inquiries;
    std::set<Digest> cardinalities;
    bool searches = false;
    bool values = false;
  };

  Gaps gaps_;
  std::shared_ptr<const Contents> contents_;
  std::map<std::string, std::set<size_t>> described_;  // By table: the columns that were read.
};

// Each table that the plan reads, with the positions of the columns.
std::map<TablePtr, std::set<size_t>> columns_read_by(const Plan& plan);

}  // namespace crosswind
