// How planning is repeated without the data. While a bundle is made or used, the optimizer's
// estimates and verdicts pass through a Recording, which notes each or puts the noted one in its
// place.
//
// A question is a digest of all that its answer depends on. It is never made of a row's values.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/settings.h"
#include "plan/digest.h"
#include "plan/plan.h"
#include "plan/pruning.h"

namespace crosswind {

using Numbers = std::vector<double>;

class Recording {
 public:
  enum class Topic : uint8_t {
    Rows,        // Of a sub-plan or a set of relations.
    Partitions,  // Which of them a scan reads, by their bounds.
    Searches,    // The same by search filters too.
    Span,        // Of a key's range, which with one bound gives the other.
    Detail,      // What mostly follows from the others, such as a column's distinct values.
  };
  // What is shown for the value at a position, if the bundle withholds it.
  using Placeholder = std::function<Value(size_t position)>;

  virtual ~Recording() = default;

  // Each is given what was worked out from the tables at hand, and leaves what the data gave.
  virtual void settle(Topic topic, Digest question, Numbers& answer) = 0;
  virtual void settle(Digest question, std::vector<Value>& answer, const Placeholder& withheld) = 0;
  // Around a statement's planning. The second adds what could not be answered.
  virtual void begin() = 0;
  virtual void review(const Plan& plan, std::vector<std::string>& fallbacks) = 0;

  double settled(Topic topic, Digest question, double answer);
  // For an answer of a fixed length.
  void settle_each(Topic topic, Digest question, std::initializer_list<double*> answer);
};

// Null unless a bundle is being made or used.
Recording* recording_of(const Settings& settings);
void attach_recording(Settings& settings, std::shared_ptr<Recording> recording);

// Of its name, columns and keys.
Digest digest_of(const TableDefinition& table);
// Of a number, but for the last digits, in which machines may differ.
Digest digest_of(double number);
// Each column counts as the number that `label` gives it; by default its id.
Digest digest_of(const ExprPtr& expr, const std::function<size_t(ColumnId)>& label = {});
// Of its table, that table's size, and its predicates.
Digest digest_of(const Scan& scan);

void settle_verdicts(const Scan& scan, std::optional<uint64_t> limit, const Settings& settings,
                     Verdicts& verdicts);
// The row that statistics give for a grouping of the scan, or none.
void settle_answer(const Aggregate& aggregate, const Scan& scan, const Settings& settings,
                   std::vector<Value>& row);

[[noreturn]] void fail_misfit_answer();

}  // namespace crosswind
