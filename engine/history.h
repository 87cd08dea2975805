// A connection's latest statements, and what their operators did.
//
// Every statement pays for its entry, so an entry is only copied numbers and names. Values are made
// of them when a query reads the tables in history_tables.h. An entry holds no plan, since a plan
// would keep the files of dropped tables, and the rows of a long INSERT, alive.
#pragma once

#include <chrono>
#include <deque>

#include "engine/answer.h"

namespace crosswind {

// A statement's text without the spaces and semicolons around it.
std::string_view trimmed(std::string_view text);

// Operators are numbered by their place in a statement's list, which is their id in its profile.
struct PastOperator {
  std::optional<size_t> parent;
  std::string_view name;
  std::optional<std::string> table;
  double estimated_rows = 0;
  OperatorProfile measured;
};

struct PastStatement {
  uint64_t id = 0;  // From 1.
  std::chrono::system_clock::time_point started;
  std::string text;  // It need not be UTF-8, nor need the error.
  Settings settings;
  std::string_view status = "ok";  // Or "error" or "cancelled".
  std::optional<std::string> error;
  double total_ms = 0;

  // Only if it succeeded.
  std::optional<uint64_t> rows;  // That it gave or changed.
  std::optional<Measurements> measured;
  std::map<std::string, uint64_t> optimizer_counters;
  std::vector<PastOperator> operators;
};

class History {
 public:
  // The oldest statements go when either of the first two is passed. The latest always stays.
  static constexpr size_t kMostStatements = 1000;
  static constexpr size_t kMostOperators = 50'000;
  static constexpr size_t kMostTextBytes = 10'000;

  // Gives what `work` gives. If it throws, the statement is noted as failed.
  template <class Work>
  auto noting_failure(std::string_view text, const Settings& settings, Work work) {
    const Stopwatch clock;
    try {
      return work();
    } catch (const std::exception& error) {
      note(text, settings, clock.milliseconds(), error);
      throw;
    }
  }

  // The same for work that gives an answer, which is noted too.
  template <class Work>
  std::shared_ptr<const Answer> noting(std::string_view text, const Settings& settings, Work work) {
    std::shared_ptr<const Answer> answer = noting_failure(text, settings, work);
    note(text, settings, *answer);
    return answer;
  }

  // Oldest first.
  const std::deque<PastStatement>& statements() const { return statements_; }

 private:
  void note(std::string_view text, const Settings& settings, const Answer& answer);
  void note(std::string_view text, const Settings& settings, double total_ms,
            const std::exception& error);
  PastStatement& add(std::string_view text, const Settings& settings, double total_ms,
                     std::vector<PastOperator> operators);

  std::deque<PastStatement> statements_;
  uint64_t last_id_ = 0;
  size_t operator_count_ = 0;
};

}  // namespace crosswind
